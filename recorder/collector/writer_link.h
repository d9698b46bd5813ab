/* On a file system with no locks, nothing keeps a reader from a commit in progress. There the link
 * TRACE-writer points at the local spool, whose lock tells whether the collector lives. */
#ifndef WARPLOG_RECORDER_COLLECTOR_WRITER_LINK_H
#define WARPLOG_RECORDER_COLLECTOR_WRITER_LINK_H

#include "base/failure.h"

bool writer_link_make(const char *trace_path, const char *spool, failure *error);
/* Fails if there is a link, unless its collector is known to be gone. */
bool writer_link_check(const char *trace_path, failure *error);
void writer_link_remove(const char *trace_path);

#endif
