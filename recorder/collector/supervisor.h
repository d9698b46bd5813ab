/* `warplog record`: runs a program and collects from it and all its descendants. */
#ifndef WARPLOG_RECORDER_COLLECTOR_SUPERVISOR_H
#define WARPLOG_RECORDER_COLLECTOR_SUPERVISOR_H

#include "recorder/collector/collector.h"

#include <limits.h>

typedef struct {
    int exit_status; /* the program's, as a shell reports it; 0 if it never ran */
    char trace_path[PATH_MAX];
} supervised_run;

/* Once the program has started it runs to its end, even if recording fails. Signals sent to this
 * process are passed on to it. */
bool supervise(char *const *arguments, collector_options options, supervised_run *run,
               failure *error);

#endif
