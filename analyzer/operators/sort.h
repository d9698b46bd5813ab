/* The external sort under everything ordered. It is stable, puts nulls first, and takes linear time
 * on rows that are nearly in order. Errors stick to the spill pool.
 *
 *     sorter *sorted = sort_source(opened, &input, 2, 0, error);
 *     for (const cell *row; sorted && (row = sorter_next(sorted));) { ... }
 *     sorter_destroy(sorted);
 *     spill_check(trace_workspace(opened)->pool, error);
 */
#ifndef WARPLOG_ANALYZER_OPERATORS_SORT_H
#define WARPLOG_ANALYZER_OPERATORS_SORT_H

#include "analyzer/operators/source.h"

typedef struct sorter sorter;

/* Orders by the first `keys` columns; `descending` has a bit for each that goes downwards. */
sorter *sorter_create(spill *pool, int width, int keys, uint32_t descending, failure *error);
/* A row_sink, whose context is the sorter. */
bool sorter_add(void *context, int worker, const cell *rows, size_t count);
/* The row lasts until the next call. NULL at the end. Nothing can be added after the first call. */
const cell *sorter_next(sorter *sorted);
void sorter_destroy(sorter *sorted);

/* Creates a sorter and adds all of a source. */
sorter *sort_source(trace *opened, const source *input, int keys, uint32_t descending,
                    failure *error);

#endif
