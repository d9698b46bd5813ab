/* `record --torch-memory`: recorder/python/sitecustomize.py runs in each Python process and leaves
 * PyTorch's memory snapshots in the spool. They join the trace when the program has ended. */
#ifndef WARPLOG_ANALYZER_COMMANDS_TORCH_MEMORY_H
#define WARPLOG_ANALYZER_COMMANDS_TORCH_MEMORY_H

#include "store/store.h"

#define PROBLEM_NO_TORCH_MEMORY "PyTorch memory not recorded"

/* Sets the environment that the program will inherit. */
bool torch_memory_prepare(bool wants_native_frames, failure *error);
/* What goes wrong becomes a problem of the trace. */
void torch_memory_merge(store *trace, const char *spool);

#endif
