/* Adds fold_name(text) to SQL: a name without the counters that make each use of it distinct.
 * "ProfilerStep#12" folds to "ProfilerStep" and "aten::to, seq = 4, op_id = 9" to "aten::to", while
 * "layer_3" stays as it is. */
#ifndef WARPLOG_ANALYZER_TRACE_FOLD_H
#define WARPLOG_ANALYZER_TRACE_FOLD_H

#include <sqlite3.h>
#include <stdbool.h>

bool fold_register(sqlite3 *database);

#endif
