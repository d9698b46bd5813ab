/* Rows gather in a batch per table and enter SQLite by INSERT … SELECT from a virtual table over
 * the batch, which costs far less than binding and stepping a statement for each. */
#include "store/writer.h"

#include "store/packed/sqlite_api.h"
#include "store/scan.h"
#include "store/virtual_table.h"

#include <string.h>

typedef struct {
    sqlite3_vtab_cursor base;
    const table_description *table;
    const chunk_column *columns;
    size_t row, count;
} pending_cursor;

static int pending_connect(sqlite3 *database, void *trace, int count, const char *const *arguments,
                           sqlite3_vtab **result, char **message) {
    (void)count, (void)arguments, (void)message;
    sqlite3_str *text = sqlite3_str_new(database);
    for (int column = 0; column < SCHEMA_MAX_COLUMNS; column++) {
        sqlite3_str_appendf(text, "%sc%d", column ? "," : "CREATE TABLE x(", column);
    }
    sqlite3_str_appendall(text, ")");
    return virtual_table_connect(database, text, trace, result);
}

static int pending_best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int pending_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    return virtual_table_open(sizeof(pending_cursor), result);
}

static int pending_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
                          sqlite3_value **arguments) {
    (void)plan, (void)plan_text, (void)count, (void)arguments;
    pending_cursor *cursor = (pending_cursor *)base;
    const store *trace = virtual_table_context(base->pVtab);
    const row_batch *batch = &trace->batches[trace->flushing];
    cursor->table = &schema_tables[trace->flushing];
    cursor->columns = batch->columns;
    cursor->row = 0;
    cursor->count = batch->count;
    return SQLITE_OK;
}

static int pending_next(sqlite3_vtab_cursor *base) {
    pending_cursor *cursor = (pending_cursor *)base;
    cursor->row++;
    return SQLITE_OK;
}

static int pending_eof(sqlite3_vtab_cursor *base) {
    const pending_cursor *cursor = (pending_cursor *)base;
    return cursor->row == cursor->count;
}

static int pending_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const pending_cursor *cursor = (pending_cursor *)base;
    result_cell(context, cursor->table->columns[column].role,
                cursor->columns[column].cells[cursor->row]);
    return SQLITE_OK;
}

bool batches_register(store *trace) {
    static const sqlite3_module module = {
        .xConnect = pending_connect,
        .xBestIndex = pending_best_index,
        .xDisconnect = virtual_table_disconnect,
        .xOpen = pending_open,
        .xClose = virtual_table_close,
        .xFilter = pending_filter,
        .xNext = pending_next,
        .xEof = pending_eof,
        .xColumn = pending_column,
    };
    return sqlite3_create_module(trace->database, "pending_rows", &module, trace) == SQLITE_OK ||
           writer_fail_sqlite(trace);
}

static uint32_t find_used_columns(const row_batch *batch, const table_description *table) {
    _Static_assert(SCHEMA_MAX_COLUMNS <= 32, "used_columns has a bit per column");
    uint32_t used = batch->used_columns;
    size_t width = (size_t)table->column_count;
    for (size_t column = 0; column < width; column++) {
        for (size_t row = 0; row < batch->count && !(used >> column & 1); row++) {
            if (table->columns[column].role == COLUMN_REAL ||
                batch->columns[column].cells[row].integer != CELL_NULL) {
                used |= 1U << column;
            }
        }
    }
    return used;
}

static bool prepare_insert(store *trace, row_batch *batch, const table_description *table) {
    /* OR FAIL spares the statement journal that the default, ABORT, would need. */
    sqlite3_str *text = sqlite3_str_new(trace->database);
    sqlite3_str_appendf(text, "INSERT OR %s INTO %s SELECT ",
                        table->holds_events ? "FAIL" : "REPLACE", table->name);
    for (int column = 0; column < table->column_count; column++) {
        sqlite3_str_appendf(text, batch->used_columns >> column & 1 ? "%sc%d" : "%sNULL",
                            column ? "," : "", column);
    }
    sqlite3_str_appendall(text, " FROM pending_rows");
    char *sql = sqlite3_str_finish(text);
    sqlite3_finalize(batch->insert);
    batch->insert = NULL;
    bool prepared = sql ? writer_prepare(trace, sql, &batch->insert) : writer_fail_memory(trace);
    sqlite3_free(sql);
    return prepared;
}

static bool insert_rows(store *trace, table_id table) {
    row_batch *batch = &trace->batches[table];
    uint32_t used = find_used_columns(batch, &schema_tables[table]);
    bool prepared = batch->insert != NULL && used == batch->used_columns;
    batch->used_columns = used;
    trace->flushing = table;
    return (prepared || prepare_insert(trace, batch, &schema_tables[table])) &&
           writer_run(trace, batch->insert);
}

bool batches_flush(store *trace, table_id table) {
    row_batch *batch = &trace->batches[table];
    if (batch->count > 0 && writer_begin(trace)) {
        bool as_chunk = trace->is_packed && schema_tables[table].holds_events;
        (as_chunk ? chunks_write : insert_rows)(trace, table);
    }
    batch->count = 0;
    return !trace->failed;
}

static inline void put_row(row_batch *batch, const cell *row, int width) {
    chunk_column *columns = batch->columns;
    size_t place = batch->count++;
#pragma GCC unroll 32
    for (int column = 0; column < SCHEMA_MAX_COLUMNS; column++) {
        if (column == width) {
            break;
        }
        memcpy(&columns[column].cells[place], row + column, sizeof(cell));
    }
}

/* Apart, so that the common case saves no registers. */
__attribute__((noinline)) static void append_first(store *trace, table_id table, const void *row) {
    row_batch *batch = &trace->batches[table];
    batch->columns = malloc(SCHEMA_MAX_COLUMNS * sizeof *batch->columns);
    if (batch->columns == NULL) {
        writer_fail_memory(trace);
    } else {
        put_row(batch, row, schema_tables[table].column_count);
    }
}

void store_append(store *trace, table_id table, const void *row) {
    row_batch *batch = &trace->batches[table];
    if (batch->columns == NULL) {
        append_first(trace, table, row);
        return;
    }
    put_row(batch, row, schema_tables[table].column_count);
    if (batch->count == CHUNK_ROWS) {
        batches_flush(trace, table);
    }
}

void store_begin_provisional(store *trace, table_id table) {
    if (!batches_flush(trace, table) || !chunks_settle(trace) || !writer_begin(trace)) {
        return;
    }
    scan_slice stored;
    trace->failed = !scan_extent(trace->database, table, &stored, &trace->error);
    writer_execute_format(trace, "INSERT INTO provisional_tails VALUES (%Q, %lld + 1)",
                          schema_tables[table].name, (long long)stored.last);
}
