/* What the files behind store.h share. */
#ifndef WARPLOG_STORE_WRITER_H
#define WARPLOG_STORE_WRITER_H

#include "base/background.h"
#include "base/dictionary.h"
#include "base/embedded.h"
#include "base/map.h"
#include "base/output_file.h"
#include "store/packed/codec.h"
#include "store/store.h"

#include <sqlite3.h>

extern const embedded_file schema_files[];
#define PACKED_SCHEMA_FILE "packed.sql"

/* Rows on their way into one table. */
typedef struct {
    chunk_column *columns; /* with room for any table, since chunks swap them */
    size_t count;
    uint32_t used_columns; /* a bit for each that has held a value; `insert` skips the others */
    sqlite3_stmt *insert;
} row_batch;

/* A batch on its way to being a chunk. */
typedef struct {
    const table_description *table;
    chunk_column *columns;
    size_t count; /* 0 once it is stored */
    chunk_encoder *encoder;
    bool is_encoded;
    chunk_body body;
    int64_t earliest_ns, latest_ns;
} pending_chunk;

struct store {
    sqlite3 *database;
    output_file file;
    int lock_file; /* holds the lock that marks a live trace's writer, or is -1 */
    int wal_file;  /* a live trace's write-ahead log, or -1 */
    bool failed;
    failure error;

    row_batch batches[TABLE_COUNT];
    table_id flushing; /* the batch that SQL sees as `pending_rows` */

    /* In each, an entry's id is its number plus one. */
    dictionary names, tracks, shapes, arenas, problems;
    ARRAY(int64_t) problem_counts;
    map processes;
    sqlite3_stmt *insert_name;

    bool is_packed;
    background packer;
    pending_chunk chunks[2];
    int newest_chunk; /* the other is stored */
    sqlite3_stmt *insert_body, *insert_chunk;
};

/* Each returns false, having stuck the error to the store. */
bool writer_fail_sqlite(store *trace);
bool writer_fail_memory(store *trace);

/* Opens a transaction unless there is one. False once the store has failed. */
bool writer_begin(store *trace);
bool writer_execute(store *trace, const char *sql);
/* As writer_execute, for sqlite3_mprintf's formats. */
bool writer_execute_format(store *trace, const char *format, ...);
bool writer_prepare(store *trace, const char *sql, sqlite3_stmt **statement);
/* Steps a statement that returns no rows, and resets it. */
bool writer_run(store *trace, sqlite3_stmt *statement);
/* Steps a query. False at its end, and once the store has failed. */
bool writer_next_row(store *trace, sqlite3_stmt *query);

bool batches_register(store *trace);
bool batches_flush(store *trace, table_id table);
/* Takes a table's batch, whose chunk is stored by the next call of either. */
bool chunks_write(store *trace, table_id table);
bool chunks_settle(store *trace);
void chunks_free(store *trace);
/* `first_row` must be the first of a chunk. */
bool chunks_remove_from(store *trace, const char *table, long long first_row);
/* Fills the dictionaries from the file. */
bool lookups_load(store *trace);

#endif
