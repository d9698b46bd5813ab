/* The figures of one group of values, from two looks at them in any order: first `summary_add`,
 * then `summary_spread` and the values at the ranks that `summary_rank` asks for. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SUMMARY_H
#define WARPLOG_ANALYZER_OPERATORS_SUMMARY_H

#include "analyzer/operators/operators.h"

enum {
    SUMMARY_RANKS = 6 /* the two neighbours of each quantile */
};

__extension__ typedef __int128 wide_integer;

typedef struct {
    column_role role;
    size_t count;
    wide_integer total;
    double real_total, squares;
    cell least, greatest, ranked[SUMMARY_RANKS];
} summary;

summary summary_begin(const operand *in);
void summary_add(summary *figures, const cell *values, size_t count);
void summary_spread(summary *figures, const cell *values, size_t count);
/* The position, among the values in order, of the one that `ranked[which]` must be set to. */
size_t summary_rank(const summary *figures, int which);
/* Both looks at once, for values that are all in memory. Reorders them. */
void summary_of(summary *figures, cell *values, size_t count);

/* The result of the statistics operator. `folded` is an input row that has the group's key, sums
 * and extremes. */
bool summary_describe(const operand *in, result *out, failure *error);
void summary_write(const operand *in, relation *out, const cell *folded, size_t rows,
                   const summary *figures);

#endif
