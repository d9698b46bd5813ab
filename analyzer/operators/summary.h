/* The figures of one group of values, from two looks at them in any order: first `summary_add`,
 * then `summary_spread` and the values at the ranks that `summary_rank` asks for. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SUMMARY_H
#define WARPLOG_ANALYZER_OPERATORS_SUMMARY_H

#include "analyzer/operators/operators.h"

enum {
    SUMMARY_RANKS = 6, /* the two neighbours of each quantile */
    SUMMARY_COLUMNS = 8
};

__extension__ typedef __int128 wide_integer;

/* Starts as zero but for `role`. */
typedef struct {
    column_role role;
    size_t count;
    wide_integer total;
    double real_total, squares;
    cell least, greatest, ranked[SUMMARY_RANKS];
} summary;

void summary_add(summary *figures, const cell *values, size_t count);
void summary_spread(summary *figures, const cell *values, size_t count);
/* The position, among the values in order, of the one that `ranked[which]` must be set to. */
size_t summary_rank(const summary *figures, int which);
/* Both looks at once, for values that are all in memory. Reorders them. */
void summary_of(summary *figures, cell *values, size_t count);

bool summary_describe(result *out, column_role role, failure *error);
void summary_write(const summary *figures, cell row[SUMMARY_COLUMNS]);

#endif
