/* Grouped statistics in memory, where each worker gathers its own groups and their values. */
#ifndef WARPLOG_ANALYZER_OPERATORS_GROUPING_H
#define WARPLOG_ANALYZER_OPERATORS_GROUPING_H

#include "analyzer/operators/operators.h"

/* Writes a row for each group. Where they don't fit the budget, or are many and small, it writes
 * none and clears `fitted`. */
bool grouping_write(operation *job, bool *fitted, failure *error);

#endif
