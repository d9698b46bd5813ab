#include "store/packed/reader.h"

#include "store/packed/sqlite_api.h"

#include <stdlib.h>
#include <string.h>

static const char LIST_CHUNKS[] =
    "SELECT last_row, row_count, body FROM \"%w\".packed_chunks WHERE event_table = %Q "
    "AND last_row BETWEEN ?1 AND ?2 AND (?3 IS NULL OR latest_ns >= ?3 AND earliest_ns <= ?4) "
    "ORDER BY last_row";
static const char FETCH_BODY[] = "SELECT checksum, bytes FROM \"%w\".packed_bodies WHERE id = ?";

row_bounds row_bounds_all(void) {
    row_bounds bounds = {.rowids = {CELL_NULL, INT64_MAX}};
    for (int column = 0; column < SCHEMA_MAX_COLUMNS; column++) {
        bounds.columns[column] = bounds.rowids;
    }
    return bounds;
}

static bool stop(chunk_reader *reader, int status) {
    if (reader->status == SQLITE_OK) {
        reader->status = status;
        const char *cause = status == SQLITE_CORRUPT_VTAB ? "a chunk is damaged"
                            : status == SQLITE_NOMEM      ? "out of memory"
                                                          : sqlite3_errmsg(reader->database);
        failure_set(&reader->error, 0, "cannot read %s: %s", reader->table->name, cause);
    }
    reader->body.bytes = NULL;
    return false;
}

static void prepare(chunk_reader *reader, char *sql, sqlite3_stmt **statement) {
    /* A damaged schema could otherwise lead back to the table that is being read. */
    unsigned flags = SQLITE_PREPARE_NO_VTAB;
    int status =
        sql ? sqlite3_prepare_v3(reader->database, sql, -1, flags, statement, NULL) : SQLITE_NOMEM;
    if (status != SQLITE_OK) {
        stop(reader, status);
    }
    sqlite3_free(sql);
}

void chunk_reader_open(chunk_reader *reader, sqlite3 *database, const char *schema,
                       table_id table) {
    memset(reader, 0, sizeof *reader);
    reader->database = database;
    reader->table = &schema_tables[table];
    prepare(reader, sqlite3_mprintf(LIST_CHUNKS, schema, reader->table->name), &reader->list);
    prepare(reader, sqlite3_mprintf(FETCH_BODY, schema), &reader->fetch);
}

void chunk_reader_start(chunk_reader *reader, const row_bounds *bounds) {
    reader->bounds = *bounds;
    reader->chosen_count = 0;
    if (reader->list == NULL || reader->fetch == NULL) {
        return;
    }
    reader->status = SQLITE_OK;
    value_span rowids = bounds->rowids;
    value_span starts = bounds->columns[START_COLUMN];
    sqlite3_reset(reader->list);
    sqlite3_clear_bindings(reader->list);
    sqlite3_bind_int64(reader->list, 1, rowids.low);
    sqlite3_bind_int64(reader->list, 2,
                       rowids.high < INT64_MAX - CHUNK_ROWS ? rowids.high + CHUNK_ROWS : INT64_MAX);
    if (starts.low != CELL_NULL) {
        sqlite3_bind_int64(reader->list, 3, starts.low);
        sqlite3_bind_int64(reader->list, 4, starts.high);
    }
}

/* `fetch` stays on the row, which keeps the bytes valid and the chunk good for the next start. */
static bool load_body(chunk_reader *reader, int64_t id, size_t row_count) {
    if (reader->body.bytes != NULL && reader->body_id == id && reader->row_count == row_count) {
        return true;
    }
    reader->body_id = id;
    reader->row_count = row_count;
    reader->decoded = 0;
    sqlite3_reset(reader->fetch);
    sqlite3_bind_int64(reader->fetch, 1, id);
    int status = sqlite3_step(reader->fetch);
    if (status != SQLITE_ROW) {
        return stop(reader, status == SQLITE_DONE ? SQLITE_CORRUPT_VTAB : status);
    }
    reader->body.bytes = sqlite3_column_blob(reader->fetch, 1);
    if (reader->body.bytes == NULL) {
        bool lacks_memory = sqlite3_errcode(reader->database) == SQLITE_NOMEM;
        return stop(reader, lacks_memory ? SQLITE_NOMEM : SQLITE_CORRUPT_VTAB);
    }
    reader->body.size = (size_t)sqlite3_column_bytes(reader->fetch, 1);
    return chunk_checksum(reader->body) == sqlite3_column_int64(reader->fetch, 0) ||
           stop(reader, SQLITE_CORRUPT_VTAB);
}

static bool decode(chunk_reader *reader, int column) {
    if (reader->decoder == NULL) {
        reader->decoder = chunk_decoder_create();
    }
    if (reader->columns[column] == NULL) {
        reader->columns[column] = malloc(CHUNK_ROWS * sizeof(cell));
    }
    if (reader->decoder == NULL || reader->columns[column] == NULL) {
        return stop(reader, SQLITE_NOMEM);
    }
    return chunk_decode(reader->decoder, reader->body, reader->row_count, column,
                        reader->columns[column]) ||
           stop(reader, SQLITE_CORRUPT_VTAB);
}

const cell *chunk_reader_column(chunk_reader *reader, int column) {
    if (!(reader->decoded >> column & 1)) {
        if (reader->status != SQLITE_OK || !decode(reader, column)) {
            return NULL;
        }
        reader->decoded |= 1U << column;
    }
    return reader->columns[column];
}

static size_t choose_by_rowid(chunk_reader *reader) {
    value_span rowids = reader->bounds.rowids;
    int64_t first = reader->first_rowid;
    if (rowids.high < first) {
        return 0;
    }
    size_t begin = rowids.low > first ? (size_t)(rowids.low - first) : 0;
    size_t end = (size_t)(rowids.high - first) + 1;
    end = end < reader->row_count ? end : reader->row_count;
    for (size_t row = begin; row < end; row++) {
        reader->chosen[row - begin] = (uint16_t)row;
    }
    return end > begin ? end - begin : 0;
}

static size_t choose_rows(chunk_reader *reader) {
    size_t count = choose_by_rowid(reader);
    for (int column = 0; count > 0 && column < reader->table->column_count; column++) {
        value_span span = reader->bounds.columns[column];
        if (span.low == CELL_NULL) {
            continue;
        }
        const cell *values = chunk_reader_column(reader, column);
        size_t kept = 0;
        for (size_t i = 0; values != NULL && i < count; i++) {
            uint16_t row = reader->chosen[i];
            reader->chosen[kept] = row;
            kept +=
                (size_t)((values[row].integer >= span.low) & (values[row].integer <= span.high));
        }
        count = kept;
    }
    return count;
}

bool chunk_reader_next(chunk_reader *reader) {
    reader->chosen_count = 0;
    while (reader->status == SQLITE_OK && reader->chosen_count == 0) {
        int status = sqlite3_step(reader->list);
        if (status != SQLITE_ROW) {
            return status != SQLITE_DONE && stop(reader, status);
        }
        int64_t last_row = sqlite3_column_int64(reader->list, 0);
        int64_t count = sqlite3_column_int64(reader->list, 1);
        if (count < 1 || count > CHUNK_ROWS || last_row < count) {
            return stop(reader, SQLITE_CORRUPT_VTAB);
        }
        reader->first_rowid = last_row - count + 1;
        if (reader->first_rowid > reader->bounds.rowids.high) {
            return false;
        }
        if (load_body(reader, sqlite3_column_int64(reader->list, 2), (size_t)count)) {
            reader->chosen_count = choose_rows(reader);
        }
    }
    return reader->status == SQLITE_OK;
}

void chunk_reader_close(chunk_reader *reader) {
    sqlite3_finalize(reader->list);
    sqlite3_finalize(reader->fetch);
    chunk_decoder_destroy(reader->decoder);
    for (int column = 0; column < SCHEMA_MAX_COLUMNS; column++) {
        free(reader->columns[column]);
    }
}
