/* Keeps SQL from a script or a trace within its connection: no other file, no native code, no
 * change of settings, and no end to the snapshot. */
#ifndef WARPLOG_ANALYZER_TRACE_GUARD_H
#define WARPLOG_ANALYZER_TRACE_GUARD_H

#include <sqlite3.h>

void guard_connection(sqlite3 *database);

#endif
