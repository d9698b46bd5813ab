/* How a source will be read: what source_plan.c works out for source.c. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H
#define WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H

#include "analyzer/operators/source.h"

typedef struct {
    heading columns;
    table_id table;         /* TABLE_COUNT unless it reads an event table */
    workspace_entry *entry; /* NULL unless it reads a relation */
    bool is_plain;          /* the arrays below say all, so no SQL is evaluated */
    int width; /* read per row: the columns and, in a plain source, any condition after them */
    int stored[MAX_COLUMNS];
    const map *lookups[MAX_COLUMNS]; /* applied to a column once it is read; mostly NULL */
    bool is_constant[MAX_COLUMNS];
    cell constants[MAX_COLUMNS];
    char *expressions, *from, *where;
} source_plan;

/* The plan must be freed also when this fails. */
bool source_plan_make(trace *opened, const source *input, source_plan *plan, failure *error);
void source_plan_free(source_plan *plan);

#endif
