/* Rows leave SQLite as the arguments of an aggregate function, so that the whole scan is one step
 * of one statement. The stored columns of a packed table are read without SQL. */
#include "store/scan.h"

#include "store/database.h"
#include "store/packed/reader.h"

enum {
    BATCH_CELLS = 2048
};

typedef struct {
    const scan_target *target;
    bool stopped;
    size_t count, capacity;
    cell cells[BATCH_CELLS];
} scan;

/* A function's user data can't be changed while the connection has other statements running. */
static _Thread_local scan *running;

static bool deliver(scan *state) {
    const scan_target *target = state->target;
    state->stopped = state->count > 0 && !target->sink(target->context, state->cells, state->count);
    state->count = 0;
    return !state->stopped;
}

/* Returns NULL, or what is wrong with the value. */
static const char *convert(const scan_target *target, column_role role, sqlite3_value *value,
                           cell *result) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) {
        *result = role == COLUMN_REAL ? (cell){.real = (double)NAN} : (cell){CELL_NULL};
    } else if (role == COLUMN_NAME) {
        const unsigned char *text = sqlite3_value_text(value);
        size_t length = (size_t)sqlite3_value_bytes(value);
        result->integer = text ? dictionary_add(target->texts, text, length, NULL) : -1;
        return result->integer < 0 ? "out of memory" : NULL;
    } else if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        return "found text where a number belongs; an expression needs CAST(… AS TEXT)";
    } else if (role == COLUMN_REAL) {
        result->real = sqlite3_value_double(value);
    } else {
        result->integer = sqlite3_value_int64(value);
        if (type == SQLITE_FLOAT && (double)result->integer != sqlite3_value_double(value)) {
            return "found a real where an integer belongs; an expression needs CAST(… AS REAL)";
        }
    }
    return NULL;
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values) {
    scan *state = running;
    if (state == NULL || count != state->target->width) {
        sqlite3_result_error(context, "scan_rows is not for use in queries", -1);
        return;
    }
    const scan_target *target = state->target;
    cell *row = state->cells + state->count * (size_t)count;
    for (int column = 0; column < count; column++) {
        if (target->roles[column] == COLUMN_INTEGER &&
            sqlite3_value_type(values[column]) == SQLITE_INTEGER) {
            row[column].integer = sqlite3_value_int64(values[column]);
            continue;
        }
        const char *problem = convert(target, target->roles[column], values[column], &row[column]);
        if (problem != NULL) {
            sqlite3_result_error(context, problem, -1);
            return;
        }
    }
    if (++state->count == state->capacity && !deliver(state)) {
        sqlite3_result_error(context, "stopped", -1);
    }
}

static void take_nothing(sqlite3_context *context) {
    (void)context;
}

bool scan_register(sqlite3 *database) {
    return sqlite3_create_function(database, "scan_rows", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
                                   NULL, take_row, take_nothing) == SQLITE_OK;
}

/* Frees `sql`, and returns the statement on its first row. */
static sqlite3_stmt *start(sqlite3 *database, char *sql, failure *error) {
    sqlite3_stmt *statement = NULL;
    int status = sql ? sqlite3_prepare_v2(database, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    if (status == SQLITE_OK) {
        status = sqlite3_step(statement);
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        failure_set(error, 0, "%s", sql ? sqlite3_errmsg(database) : "out of memory");
        sqlite3_finalize(statement);
        statement = NULL;
    }
    sqlite3_free(sql);
    return statement;
}

bool scan_query(sqlite3 *database, const char *expressions, const char *rest,
                const scan_target *target, failure *error) {
    scan state = {.target = target, .capacity = BATCH_CELLS / (size_t)target->width};
    scan *outer = running;
    running = &state;
    sqlite3_stmt *statement =
        start(database, sqlite3_mprintf("SELECT scan_rows(%s) FROM %s", expressions, rest), error);
    running = outer;
    sqlite3_finalize(statement);
    if (statement != NULL) {
        deliver(&state);
    }
    return statement != NULL || state.stopped;
}

bool scan_extent(sqlite3 *database, table_id table, scan_slice *whole, failure *error) {
    const char *name = schema_tables[table].name;
    const char *format =
        database_is_packed(database)
            ? "SELECT max(last_row) > 0, max(last_row) FROM main.packed_chunks "
              "WHERE event_table = %Q"
            : "SELECT (SELECT min(rowid) FROM main.%s), (SELECT max(rowid) FROM main.%s)";
    char *sql = sqlite3_mprintf(format, name, name);
    sqlite3_stmt *statement = start(database, sql, error);
    *whole = (scan_slice){sqlite3_column_int64(statement, 0), sqlite3_column_int64(statement, 1)};
    sqlite3_finalize(statement);
    return statement != NULL;
}

/* Returns false to end the scan. */
static bool deliver_chunk(chunk_reader *reader, const int *columns, scan *state) {
    size_t width = (size_t)state->target->width;
    for (size_t done = 0; done < reader->chosen_count; done += state->capacity) {
        size_t left = reader->chosen_count - done;
        size_t count = left < state->capacity ? left : state->capacity;
        for (size_t column = 0; column < width; column++) {
            const cell *values = chunk_reader_column(reader, columns[column]);
            if (values == NULL) {
                return false;
            }
            values += reader->chosen[done]; /* a slice has no gaps */
            for (size_t row = 0; row < count; row++) {
                state->cells[row * width + column] = values[row];
            }
        }
        state->count = count;
        if (!deliver(state)) {
            return false;
        }
    }
    return true;
}

static bool scan_chunks(sqlite3 *database, table_id table, const int *columns, scan_slice slice,
                        const scan_target *target, failure *error) {
    scan state = {.target = target, .capacity = BATCH_CELLS / (size_t)target->width};
    row_bounds bounds = row_bounds_all();
    bounds.rowids = (value_span){slice.first, slice.last};
    chunk_reader reader;
    chunk_reader_open(&reader, database, "main", table);
    chunk_reader_start(&reader, &bounds);
    while (chunk_reader_next(&reader) && deliver_chunk(&reader, columns, &state)) {
    }
    chunk_reader_close(&reader);
    return reader.status == SQLITE_OK || fail(error, "%s", reader.error.message);
}

bool scan_table(sqlite3 *database, table_id table, const int *columns, scan_slice slice,
                const scan_target *target, failure *error) {
    if (database_is_packed(database)) {
        return scan_chunks(database, table, columns, slice, target, error);
    }
    const table_description *description = &schema_tables[table];
    sqlite3_str *list = sqlite3_str_new(database);
    for (int i = 0; i < target->width; i++) {
        sqlite3_str_appendf(list, "%s%s", i ? "," : "", description->columns[columns[i]].name);
    }
    char *expressions = sqlite3_str_finish(list);
    char *rest = sqlite3_mprintf("main.%s WHERE rowid BETWEEN %lld AND %lld", description->name,
                                 (long long)slice.first, (long long)slice.last);
    bool done = expressions && rest ? scan_query(database, expressions, rest, target, error)
                                    : fail_memory(error);
    sqlite3_free(expressions);
    sqlite3_free(rest);
    return done;
}
