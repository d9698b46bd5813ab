/* Turns the filters into SQL. A row that names no process or no device passes that filter, since
 * the host's ranges and calls explain a device's work; a host arena does not pass `--device`. */
#ifndef WARPLOG_ANALYZER_TRACE_FILTERS_H
#define WARPLOG_ANALYZER_TRACE_FILTERS_H

#include "analyzer/trace/trace.h"

/* Each is NULL where no filter calls for it. */
typedef struct {
    char *views;    /* statements that create the temporary views */
    char *events;   /* the condition on a row of an event table */
    char *timeless; /* the same without the time filters */
} filter_sql;

bool filters_compile(sqlite3 *database, const trace_filters *filters, filter_sql *sql,
                     failure *error);
void filters_free(filter_sql *sql);

/* Fills the window. The rest of the trace must be ready for operators. */
bool filters_find_window(trace *opened, time_window *window, failure *error);

#endif
