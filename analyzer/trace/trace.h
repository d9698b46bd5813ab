/* An open trace, as reports see it: read-only, with the filters applied by temporary views that
 * shadow the public views and the event tables. `main.NAME` is always the unfiltered one. All reads
 * see one snapshot, also while the trace is being recorded. */
#ifndef WARPLOG_ANALYZER_TRACE_TRACE_H
#define WARPLOG_ANALYZER_TRACE_TRACE_H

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

#endif
