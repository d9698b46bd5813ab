/* Reads the rows of a packed event table that lie within some bounds, a chunk at a time. A column
 * is decoded when it is first asked for.
 *
 *     chunk_reader reader;
 *     chunk_reader_open(&reader, database, "main", TABLE_RANGE_ROWS);
 *     chunk_reader_start(&reader, &bounds);
 *     while (chunk_reader_next(&reader)) {
 *         const cell *starts = chunk_reader_column(&reader, START_COLUMN);
 *         ...unless that is NULL, starts[reader.chosen[i]] for each i below reader.chosen_count...
 *     }
 *     ...reader.status says whether all went well...
 *     chunk_reader_close(&reader);
 */
#ifndef WARPLOG_STORE_PACKED_READER_H
#define WARPLOG_STORE_PACKED_READER_H

#include "base/failure.h"
#include "store/packed/codec.h"
#include "store/tables.h"

#include <sqlite3.h>

/* Both ends are included. Only the span from CELL_NULL holds nulls. */
typedef struct {
    int64_t low, high;
} value_span;

typedef struct {
    value_span rowids, columns[SCHEMA_MAX_COLUMNS];
} row_bounds;

row_bounds row_bounds_all(void);

typedef struct {
    int status; /* an SQLite code; the first error sticks until the next start */
    failure error;

    int64_t first_rowid; /* of this chunk */
    size_t chosen_count;
    uint16_t chosen[CHUNK_ROWS]; /* the chunk's rows that are within the bounds */

    sqlite3 *database;
    const table_description *table;
    row_bounds bounds;
    sqlite3_stmt *list, *fetch;
    chunk_decoder *decoder;
    chunk_body body;
    int64_t body_id;
    size_t row_count;
    uint32_t decoded; /* a bit for each column */
    cell *columns[SCHEMA_MAX_COLUMNS];
} chunk_reader;

void chunk_reader_open(chunk_reader *reader, sqlite3 *database, const char *schema, table_id table);
void chunk_reader_start(chunk_reader *reader, const row_bounds *bounds);
/* Moves to the next chunk that has a chosen row. False at the end, or after an error. */
bool chunk_reader_next(chunk_reader *reader);
/* NULL after an error. */
const cell *chunk_reader_column(chunk_reader *reader, int column);
void chunk_reader_close(chunk_reader *reader);

#endif
