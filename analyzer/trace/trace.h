/* An open trace, as reports see it: read-only, with the filters applied by temporary views that
 * shadow the public views and the event tables. `main.NAME` is always the unfiltered one. All reads
 * see one snapshot, also while the trace is being recorded. */
#ifndef WARPLOG_ANALYZER_TRACE_TRACE_H
#define WARPLOG_ANALYZER_TRACE_TRACE_H

#include "analyzer/trace/window.h"
#include "base/failure.h"
#include "schema/tables.h"

#include <sqlite3.h>

/* CELL_NULL or NULL where a filter is not set. */
typedef struct {
    int64_t from_ns, to_ns; /* rows that start in [from, to) */
    const char *within;     /* the name of a range */
    int64_t device, process;
} trace_filters;

#define TRACE_NO_FILTERS ((trace_filters){CELL_NULL, CELL_NULL, NULL, CELL_NULL, CELL_NULL})

typedef struct trace trace;

/* Takes any file that warplog can read. The trace belongs to one thread at a time. */
trace *trace_open(const char *path, const trace_filters *filters, failure *error);
void trace_close(trace *opened);

sqlite3 *trace_database(const trace *opened);
const trace_filters *trace_active_filters(const trace *opened);
/* Why the trace may lack events, such as that it is still being recorded; NULL if nothing does. */
const char *trace_caveat(const trace *opened);
/* Whether its program is still running. */
bool trace_is_live(const trace *opened);

/* ---- For operators ---- */

struct workspace *trace_workspace(const trace *opened);
struct replay_tables *trace_replay_tables(const trace *opened);
time_window *trace_window(trace *opened);
/* What the filters ask of a row of an event table, as SQL; NULL when they ask nothing. */
const char *trace_event_condition(const trace *opened, bool history);
/* Another connection that sees the same rows, filters and workspace, for the caller to close. NULL
 * where there can be none, as while the trace is being recorded. */
sqlite3 *trace_connect_worker(trace *opened);

#endif
