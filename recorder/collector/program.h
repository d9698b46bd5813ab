/* The program that `warplog record` runs. It is forked before the trace is made, so that its pid
 * can name the trace and it inherits nothing of the collector's, and is held until the spool is
 * ready. */
#ifndef WARPLOG_RECORDER_COLLECTOR_PROGRAM_H
#define WARPLOG_RECORDER_COLLECTOR_PROGRAM_H

#include "base/failure.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int channel;
    const char *name;
    bool has_rival; /* another tool has claimed CUDA's injection, and keeps it */
} held_program;

/* The libwarplog that belongs to this `warplog`, and that programs are made to load. */
bool program_find_library(char library[PATH_MAX], failure *error);
/* The library of another tool that CUDA has been told to load, or NULL. */
const char *program_rival_injection(void);

/* Fails, having started nothing, if `arguments[0]` is no executable file. */
bool program_hold(held_program *program, char *const *arguments, bool traces_cuda, failure *error);
/* Lets it run in the recording of `spool`. Fails if it could not be executed. */
bool program_release(held_program *program, const char *spool, failure *error);
void program_cancel(held_program *program);

#endif
