/* Brings a trace up to date before it is read. */
#ifndef WARPLOG_RECORDER_COLLECTOR_RECOVERY_H
#define WARPLOG_RECORDER_COLLECTOR_RECOVERY_H

#include "recorder/collector/collector.h"

/* A live recording is flushed. One whose collector died is carried on from its spool, and finished
 * if its program is gone too. Where the trace may still lack events, `caveat` says why; otherwise
 * its message is empty. Its code is EINPROGRESS while the program runs. Fails only if `path` is no
 * readable trace. */
bool recovery_catch_up(const char *path, finishing_step *before_finish, failure *caveat,
                       failure *error);

/* For a trace that is about to be replaced: removes the spool that a kill left, if any. */
void recovery_discard_spool(const char *path);

#endif
