/* The collector: moves the events of a whole process tree from a spool into one trace.
 *
 *     collector *running = collector_start(&options, &error);
 *     ...start processes with SPOOL_VARIABLE set to collector_spool(running)...
 *     while (!collector_close_if_deserted(running) && collector_step(running, &error)) {
 *     }
 *     collector_finish(running, &error);
 *     collector_free(running);
 *
 * Killed at any point, it leaves a trace and a spool from which recovery.h carries on.
 */
#ifndef WARPLOG_RECORDER_COLLECTOR_COLLECTOR_H
#define WARPLOG_RECORDER_COLLECTOR_COLLECTOR_H

#include "recorder/spool/capture.h"
#include "store/store.h"

#include <sys/types.h>

typedef struct collector collector;

/* Adds to the trace once all events are stored. If it fails, the trace is left for a recovery. */
typedef bool finishing_step(store *trace, const char *spool, failure *error);

typedef struct {
    const char *path;      /* as path_expand takes it */
    pid_t pid;             /* for %p */
    const char *program;   /* its name, for `meta` */
    const char *spool_dir; /* NULL for beside the trace */
    uint64_t spool_bytes;  /* per process; 0 for the default */
    bool overwrite, drop_when_full, packed;
    bool is_supervised; /* by `warplog record`, as opposed to started by warplog_open */
    capture_settings capture;
    finishing_step *before_finish; /* may be NULL */
} collector_options;

/* Lifts the limit on open files, and turns a file size limit into a write error. Children would
 * inherit both, so call it once they are started. */
void collector_prepare_process(void);

collector *collector_start(const collector_options *options, failure *error);
const char *collector_spool(const collector *running);
const char *collector_trace_path(const collector *running);
store *collector_store(collector *running);

/* Stores what is published and commits when that is due. With nothing to do it sleeps briefly. On
 * failure, recorded processes are told to stop waiting. */
bool collector_step(collector *running, failure *error);
/* Cuts that sleep short. Safe in a signal handler, but for errno. */
void collector_wake(collector *running);

/* Whether every process that loaded the library has left. If so, none can join any more. */
bool collector_close_if_deserted(collector *running);

/* Stores the rest, ends the trace and removes the spool. Members that remain are cut off. */
bool collector_finish(collector *running, failure *error);
void collector_free(collector *running);

#endif
