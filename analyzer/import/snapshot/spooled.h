/* The snapshots that recorder/python/sitecustomize.py leaves in a spool. They join the trace as it
 * is finished, whether by its collector or by a recovery. */
#ifndef WARPLOG_ANALYZER_IMPORT_SNAPSHOT_SPOOLED_H
#define WARPLOG_ANALYZER_IMPORT_SNAPSHOT_SPOOLED_H

#include "recorder/collector/collector.h"

#define PROBLEM_NO_TORCH_MEMORY "PyTorch memory not recorded"

/* A snapshot that makes no sense becomes a problem of the trace. Where the system is at fault this
 * fails instead, so that the spool is kept for another try. */
finishing_step merge_any_snapshots;
/* The same, but it is also a problem if there is none. */
finishing_step merge_expected_snapshots;

#endif
