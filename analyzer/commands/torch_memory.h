/* `record --torch-memory` has each Python process run recorder/python/sitecustomize.py. */
#ifndef WARPLOG_ANALYZER_COMMANDS_TORCH_MEMORY_H
#define WARPLOG_ANALYZER_COMMANDS_TORCH_MEMORY_H

#include "base/failure.h"

/* Sets the environment that the program will inherit. */
bool torch_memory_prepare(bool wants_native_frames, failure *error);

#endif
