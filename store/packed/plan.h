/* Turns the comparisons of a query into bounds on the rows to read. */
#ifndef WARPLOG_STORE_PACKED_PLAN_H
#define WARPLOG_STORE_PACKED_PLAN_H

#include "store/packed/reader.h"

/* A plan's number has a bit for each column that is looked up by equality, or else this one. */
enum {
    PLAN_BY_ROWID = 1 << SCHEMA_MAX_COLUMNS
};

/* xBestIndex. */
int plan_choose(const table_description *table, sqlite3_index_info *plan);

/* Takes what xFilter is given. */
row_bounds plan_bounds(const char *text, int count, sqlite3_value **arguments);

#endif
