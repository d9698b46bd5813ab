/* How a source will be read: what source_plan.c works out for source.c. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H
#define WARPLOG_ANALYZER_OPERATORS_SOURCE_PLAN_H

#include "analyzer/operators/formula.h"
#include "analyzer/operators/source.h"

typedef struct {
    heading columns;
    table_id table;         /* TABLE_COUNT unless it reads an event table */
    workspace_entry *entry; /* NULL unless it reads a relation */
    bool is_plain;          /* `steps` says all, so no SQL is evaluated */
    formula steps;
    /* A plain source's table is read for only these columns, in which `steps` finds its own. */
    int stored[MAX_COLUMNS], stored_count;
    char *expressions, *from, *where;
} source_plan;

/* The plan must be freed also when this fails. */
bool source_plan_make(trace *opened, const source *input, source_plan *plan, failure *error);
void source_plan_free(source_plan *plan);

#endif
