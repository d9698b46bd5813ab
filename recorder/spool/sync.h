/* Locks and sleeping between the processes that share a spool. Nothing here allocates. */
#ifndef WARPLOG_RECORDER_SPOOL_SYNC_H
#define WARPLOG_RECORDER_SPOOL_SYNC_H

#include "recorder/spool/layout.h"

/* Sleeps while `*word` is `seen`, for at most `timeout_ns`. */
void sync_sleep(_Atomic uint32_t *word, uint32_t seen, int64_t timeout_ns);
/* Adds one to `*word` and wakes all who sleep on it. Async-signal-safe but for errno. */
void sync_ring(_Atomic uint32_t *word);

/* Opens a file of the spool, close-on-exec: `number`.`name`, or just `name` for number 0. */
int spool_open_file(const char *folder, uint32_t number, const char *name, int flags);

/* Maps `control`, or returns NULL with errno set if it is missing or not of this version. The
 * mapping keeps the descriptor's locks alive; `descriptor` may be NULL to have it closed. */
spool_control *spool_map_control(const char *folder, int *descriptor);
void spool_unmap_control(spool_control *control);

/* Whether `folder` now names another recording's spool, as when a user removes or moves the files
 * of a job that still runs, and starts it again. */
bool spool_is_replaced(const char *folder, const spool_control *own);

/* A short sync_sleep. Returns for how long the collector has made no progress, given that figure
 * before it. */
int64_t spool_nap(spool_control *control, _Atomic uint32_t *word, uint32_t seen,
                  int64_t stalled_ns);

/* Has the collector commit all that is published, and finish the trace if every member has left.
 * Returns 0, or -errno if the collector has failed, died or stopped making progress. */
int spool_flush(const char *folder, spool_control *control);
/* The same without waiting. Returns the request's number. */
uint32_t spool_request_flush(spool_control *control);

/* `done` is a value of `flushes_done`. Both numbers wrap. */
static inline bool flush_is_done(uint32_t done, uint32_t request) {
    return (int32_t)(done - request) >= 0;
}

/* The collector's answer: every request up to this one is done. */
void spool_acknowledge_flushes(spool_control *control, uint32_t requested);
bool spool_collector_is_gone(const char *folder);

#endif
