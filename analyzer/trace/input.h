/* Turns what the user named into a trace file that is ready to read: finishes a recording whose
 * collector was killed, or imports another tool's file into a temporary trace. */
#ifndef WARPLOG_ANALYZER_TRACE_INPUT_H
#define WARPLOG_ANALYZER_TRACE_INPUT_H

#include "base/failure.h"
#include "base/scratch_folder.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX]; /* open this */
    bool is_temporary;
    scratch_folder scratch; /* holds a temporary trace */
    /* Why the trace may lack events, such as that it is still being recorded. Usually empty. */
    failure caveat;
} trace_input;

bool trace_input_prepare(const char *path, trace_input *input, failure *error);
void trace_input_release(trace_input *input);

#endif
