#include "store/packed/indexed_copy.h"

#include "store/packed/plan.h"
#include "store/packed/sqlite_api.h"

void append_column_definitions(sqlite3_str *text, const table_description *table) {
    for (int column = 0; column < table->column_count; column++) {
        sqlite3_str_appendf(text, "%s%s %s", column ? ", " : "(", table->columns[column].name,
                            table->columns[column].role == COLUMN_REAL ? "REAL" : "INTEGER");
    }
    sqlite3_str_appendall(text, ")");
}

/* Runs `setup`, and prepares `query`. Frees both. */
static int set_up_and_prepare(sqlite3 *database, sqlite3_str *setup, sqlite3_str *query,
                              sqlite3_stmt **statement) {
    char *setup_sql = sqlite3_str_finish(setup);
    char *query_sql = sqlite3_str_finish(query);
    int status =
        setup_sql && query_sql ? sqlite3_exec(database, setup_sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    if (status == SQLITE_OK) {
        status = sqlite3_prepare_v2(database, query_sql, -1, statement, NULL);
    }
    sqlite3_free(setup_sql);
    sqlite3_free(query_sql);
    return status;
}

static int insert_row(chunk_reader *reader, size_t row, sqlite3_stmt *insert) {
    sqlite3_bind_int64(insert, 1, reader->first_rowid + (int64_t)row);
    for (int column = 0; column < reader->table->column_count; column++) {
        const cell *values = chunk_reader_column(reader, column);
        if (values == NULL) {
            return reader->status;
        }
        if (reader->table->columns[column].role == COLUMN_REAL) {
            sqlite3_bind_double(insert, column + 2, values[row].real);
        } else if (values[row].integer != CELL_NULL) {
            sqlite3_bind_int64(insert, column + 2, values[row].integer);
        } else {
            sqlite3_bind_null(insert, column + 2);
        }
    }
    sqlite3_step(insert);
    return sqlite3_reset(insert);
}

static int create(indexed_copy *copy, const table_description *table, sqlite3_stmt **insert) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2("", &copy->database, flags, NULL);
    if (status != SQLITE_OK) {
        return status;
    }
    sqlite3_str *setup = sqlite3_str_new(NULL);
    sqlite3_str_appendall(setup, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN;"
                                 "CREATE TABLE copy");
    append_column_definitions(setup, table);
    sqlite3_str *query = sqlite3_str_new(NULL);
    sqlite3_str_appendall(query, "INSERT INTO copy (rowid");
    for (int column = 0; column < table->column_count; column++) {
        sqlite3_str_appendf(query, ", %s", table->columns[column].name);
    }
    sqlite3_str_appendall(query, ") VALUES (?");
    for (int column = 0; column < table->column_count; column++) {
        sqlite3_str_appendall(query, ", ?");
    }
    sqlite3_str_appendall(query, ")");
    return set_up_and_prepare(copy->database, setup, query, insert);
}

int indexed_copy_fill(indexed_copy *copy, chunk_reader *reader) {
    sqlite3_stmt *insert = NULL;
    int status = create(copy, reader->table, &insert);
    row_bounds all = row_bounds_all();
    chunk_reader_start(reader, &all);
    while (status == SQLITE_OK && chunk_reader_next(reader)) {
        for (size_t row = 0; status == SQLITE_OK && row < reader->chosen_count; row++) {
            status = insert_row(reader, row, insert);
        }
    }
    sqlite3_finalize(insert);
    status = status == SQLITE_OK ? reader->status : status;
    if (status != SQLITE_OK) {
        indexed_copy_free(copy);
    }
    return status;
}

/* Parameters 1 and 2 bound the rowid, and each later pair a column. */
int indexed_copy_prepare(const indexed_copy *copy, const table_description *table, unsigned keys,
                         const row_bounds *bounds, sqlite3_stmt **search) {
    sqlite3_str *setup = sqlite3_str_new(NULL);
    sqlite3_str *query = sqlite3_str_new(NULL);
    bool is_indexed = keys != PLAN_BY_ROWID;
    sqlite3_str_appendf(setup, is_indexed ? "CREATE INDEX IF NOT EXISTS by_%u ON copy " : ";",
                        keys);
    sqlite3_str_appendall(query, "SELECT *, rowid FROM copy ");
    sqlite3_str_appendf(query, is_indexed ? "INDEXED BY by_%u" : "NOT INDEXED", keys);
    sqlite3_str_appendall(query, " WHERE rowid BETWEEN ?1 AND ?2");
    const char *separator = "(";
    for (int column = 0; column < table->column_count; column++) {
        const char *name = table->columns[column].name;
        int low = 3 + 2 * column;
        if (keys >> column & 1) {
            sqlite3_str_appendf(setup, "%s%s", separator, name);
            sqlite3_str_appendf(query, " AND %s = ?%d AND ?%d <= ?%d", name, low, low, low + 1);
            separator = ", ";
        } else if (bounds->columns[column].low != CELL_NULL) {
            sqlite3_str_appendf(query, " AND %s BETWEEN ?%d AND ?%d", name, low, low + 1);
        }
    }
    sqlite3_str_appendall(setup, is_indexed ? ")" : "");
    return set_up_and_prepare(copy->database, setup, query, search);
}

void indexed_copy_start(sqlite3_stmt *search, const row_bounds *bounds) {
    sqlite3_reset(search);
    for (int pair = 0; pair < sqlite3_bind_parameter_count(search) / 2; pair++) {
        value_span span = pair ? bounds->columns[pair - 1] : bounds->rowids;
        sqlite3_bind_int64(search, 2 * pair + 1, span.low);
        sqlite3_bind_int64(search, 2 * pair + 2, span.high);
    }
}

void indexed_copy_free(indexed_copy *copy) {
    sqlite3_close(copy->database);
    copy->database = NULL;
}
