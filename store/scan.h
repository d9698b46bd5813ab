/* Reads many rows of numbers in batches, several times as fast as stepping a statement. A batch is
 * `count` rows of the chosen columns, one row after another, and the sink may change it. */
#ifndef WARPLOG_STORE_SCAN_H
#define WARPLOG_STORE_SCAN_H

#include "base/dictionary.h"
#include "base/failure.h"
#include "schema/tables.h"

#include <sqlite3.h>

enum {
    SCAN_MAX_COLUMNS = 32
};

typedef struct {
    int width;
    column_role roles[SCAN_MAX_COLUMNS];
    /* Numbers the values of each COLUMN_NAME column, which must be text. NULL if there is none. */
    dictionary *texts;
    /* Returns false to end the scan early, which is no error. */
    bool (*sink)(void *context, cell *rows, size_t count);
    void *context;
} scan_target;

/* The rowids of an event table from `first` to `last`. */
typedef struct {
    int64_t first, last;
} scan_slice;

#define SCAN_ALL_ROWS ((scan_slice){INT64_MIN, INT64_MAX})

/* Once per connection, before any scan. */
bool scan_register(sqlite3 *database);

/* The slice that holds every row, which is from 0 to 0 where there is none. */
bool scan_extent(sqlite3 *database, table_id table, scan_slice *whole, failure *error);

/* Reads stored columns, given by position, in the order in which the rows were written. */
bool scan_table(sqlite3 *database, table_id table, const int *columns, scan_slice slice,
                const scan_target *target, failure *error);

/* Reads the result of `SELECT expressions FROM rest`. */
bool scan_query(sqlite3 *database, const char *expressions, const char *rest,
                const scan_target *target, failure *error);

#endif
