/* SQLite builds no automatic index on a virtual table, so a join would scan it once for each row
 * of the other side. A table that keeps being searched is therefore copied into a temporary
 * database, which spills to disk, and indexed there. */
#ifndef WARPLOG_STORE_PACKED_INDEXED_COPY_H
#define WARPLOG_STORE_PACKED_INDEXED_COPY_H

#include "store/packed/reader.h"

/* All zero is none. Functions return an SQLite code. */
typedef struct {
    sqlite3 *database;
} indexed_copy;

int indexed_copy_fill(indexed_copy *copy, chunk_reader *reader);

/* Prepares the search for a plan, making the index on its `keys` if need be. The statement's
 * columns are the table's and then the rowid, in order of rowid. */
int indexed_copy_prepare(const indexed_copy *copy, const table_description *table, unsigned keys,
                         const row_bounds *bounds, sqlite3_stmt **search);
/* For the statement of the same plan. */
void indexed_copy_start(sqlite3_stmt *search, const row_bounds *bounds);

void indexed_copy_free(indexed_copy *copy);

/* Appends "(name TYPE, …)". */
void append_column_definitions(sqlite3_str *text, const table_description *table);

#endif
