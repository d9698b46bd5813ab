/* The input of an operator: `SELECT columns FROM from WHERE where`, under the trace's filters.
 *
 *     source input = {.from = "kernel_rows", .count = 2, .columns = {"name", "duration_ns AS ns"}};
 *
 * An event table or a relation is read on several threads, and without SQL's help where formula.h
 * understands every column and the condition.
 */
#ifndef WARPLOG_ANALYZER_OPERATORS_SOURCE_H
#define WARPLOG_ANALYZER_OPERATORS_SOURCE_H

#include "analyzer/operators/workspace.h"
#include "analyzer/trace/trace.h"

typedef struct {
    const char *from;  /* a table, view, relation or join, or a whole SELECT */
    const char *where; /* may be NULL */
    bool history;      /* lifts the time filters, and leaves the others */
    int count;
    const char *columns[MAX_COLUMNS]; /* each an expression, with "AS name" if need be */
} source;

/* Gets `count` rows, one after another. Workers are numbered below MAX_WORKERS and run at once;
 * their rows, in the order of the workers, are the source's in its order. Returning false stops
 * that worker, and is no error. */
typedef bool (*row_sink)(void *context, int worker, const cell *rows, size_t count);

/* A column is an integer unless it is declared, or cast, as REAL or TEXT. Names may repeat. */
bool source_describe(trace *opened, const source *input, heading *columns, failure *error);
bool source_read(trace *opened, const source *input, row_sink sink, void *context, failure *error);

#endif
