/* How a source will be read: what source_plan.c works out for source.c. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H
#define WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H

#include "analyzer/operators/source.h"

typedef struct {
    heading columns;
    table_id table;         /* TABLE_COUNT unless it reads an event table */
    workspace_entry *entry; /* NULL unless it reads a relation */
    bool is_plain;          /* `stored` says all, and there is no condition */
    int stored[MAX_COLUMNS];
    const map *lookups[MAX_COLUMNS]; /* applied to a column once it is read; mostly NULL */
    char *expressions, *from, *where;
} source_plan;

/* The plan must be freed also when this fails. */
bool source_plan_make(trace *opened, const source *input, source_plan *plan, failure *error);
void source_plan_free(source_plan *plan);

#endif
