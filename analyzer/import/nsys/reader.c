/* The connection to an export: its queries, strings and times. */
#include "analyzer/import/nsys/reader.h"

#include "analyzer/import/foreign_database.h"
#include "base/clock.h"
#include "base/embedded.h"

extern const embedded_file nsys_queries[];

/* Three decades. Exports made with --ts-normalize count from 1970, and so lie beyond it. */
#define LONGEST_CAPTURE_NS (1000000000 * SECOND)

enum {
    STEPS_BETWEEN_CHECKS = 50000
};

bool nsys_fail_sqlite(nsys_reader *reader) {
    if (!reader->failed) {
        bool is_damaged = sqlite3_errcode(reader->database) == SQLITE_CORRUPT;
        failure_set(reader->error, 0, "cannot read %s: %s", reader->path,
                    is_damaged ? "it is damaged or cut off" : sqlite3_errmsg(reader->database));
        reader->failed = true;
    }
    return false;
}

void nsys_fail_memory(nsys_reader *reader) {
    reader->failed = reader->failed || !fail_memory(reader->error);
}

void nsys_remember(nsys_reader *reader, map *table, int64_t key, int64_t value) {
    if (!map_set(table, key, value)) {
        nsys_fail_memory(reader);
    }
}

static bool prepare(nsys_reader *reader, const char *sql, sqlite3_stmt **statement) {
    return sqlite3_prepare_v2(reader->database, sql, -1, statement, NULL) == SQLITE_OK ||
           nsys_fail_sqlite(reader);
}

static bool execute(nsys_reader *reader, const char *sql) {
    return sqlite3_exec(reader->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           nsys_fail_sqlite(reader);
}

bool nsys_each_row(nsys_reader *reader, const char *query, nsys_row_handler *handle, void *state) {
    sqlite3_stmt *select = NULL;
    if (!reader->failed && prepare(reader, embedded_find(nsys_queries, query)->text, &select)) {
        int status = SQLITE_OK;
        while (!reader->failed && (status = sqlite3_step(select)) == SQLITE_ROW) {
            reader->rows_read++;
            handle(reader, select, state);
        }
        if (status != SQLITE_DONE) {
            nsys_fail_sqlite(reader);
        }
    }
    sqlite3_finalize(select);
    return !reader->failed;
}

/* SQLite calls this, so that a long sort can be interrupted too. */
static int check_progress(void *argument) {
    nsys_reader *reader = argument;
    double done = (double)reader->rows_read / (double)(reader->rows_in_all + 1);
    reader->failed = reader->failed || !import_progress(reader->job, done, reader->error);
    return reader->failed;
}

static void plan_view(nsys_reader *reader, sqlite3_stmt *row, void *script) {
    const char *definition = (const char *)sqlite3_column_text(row, 0);
    const char *size_query = (const char *)sqlite3_column_text(row, 1);
    if (definition == NULL || size_query == NULL) {
        nsys_fail_memory(reader);
        return;
    }
    sqlite3_str_appendf(script, "%s;", definition);
    reader->rows_in_all += (uint32_t)foreign_database_integer(reader->database, size_query, 0);
}

static bool adapt_to_version(nsys_reader *reader) {
    sqlite3_str *script = sqlite3_str_new(NULL);
    sqlite3_str_appendall(script, ";");
    bool planned = execute(reader, embedded_find(nsys_queries, "tables.sql")->text) &&
                   nsys_each_row(reader, "adapt.sql", plan_view, script);
    char *statements = sqlite3_str_finish(script);
    if (statements == NULL) {
        nsys_fail_memory(reader);
    } else if (planned) {
        execute(reader, statements);
    }
    sqlite3_free(statements);
    return !reader->failed;
}

static void set_origin(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    reader->origin_unix_ns = sqlite3_column_int64(row, 0);
}

bool nsys_open(nsys_reader *reader, const char *export_path) {
    reader->database = foreign_database_open(export_path, reader->error);
    if (reader->database == NULL) {
        return false;
    }
    sqlite3_progress_handler(reader->database, STEPS_BETWEEN_CHECKS, check_progress, reader);
    return execute(reader, "BEGIN") && adapt_to_version(reader) &&
           nsys_each_row(reader, "origin.sql", set_origin, NULL) &&
           prepare(reader, "SELECT value FROM StringIds WHERE id = ?", &reader->find_string) &&
           prepare(reader, "INSERT INTO seen_processes VALUES (?, ?, ?)", &reader->note_process);
}

void nsys_close(nsys_reader *reader) {
    sqlite3_finalize(reader->find_string);
    sqlite3_finalize(reader->note_process);
    sqlite3_close(reader->database);
    map_free(&reader->names);
    map_free(&reader->processes);
    map_free(&reader->devices);
    map_free(&reader->context_devices);
}

int64_t nsys_integer(sqlite3_stmt *row, int column) {
    sqlite3_value *value = sqlite3_column_value(row, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? CELL_NULL : sqlite3_value_int64(value);
}

int64_t nsys_text_name(nsys_reader *reader, sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL) {
        return CELL_NULL;
    }
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (text == NULL) {
        nsys_fail_memory(reader);
        return CELL_NULL;
    }
    return store_name_bytes(reader->trace, text, (size_t)sqlite3_column_bytes(row, column));
}

int64_t nsys_string_name(nsys_reader *reader, int64_t string_id) {
    if (string_id == CELL_NULL) {
        return CELL_NULL;
    }
    const int64_t *known = map_find(&reader->names, string_id);
    if (known != NULL) {
        return *known;
    }
    sqlite3_bind_int64(reader->find_string, 1, string_id);
    int status = sqlite3_step(reader->find_string);
    int64_t name = CELL_NULL;
    if (status == SQLITE_ROW) {
        name = nsys_text_name(reader, reader->find_string, 0);
    } else if (status == SQLITE_DONE) {
        store_problem(reader->trace, "names missing from the export", CELL_NULL, NULL, 1);
        name = store_name(reader->trace, "[unknown]");
    } else {
        nsys_fail_sqlite(reader);
    }
    sqlite3_reset(reader->find_string);
    nsys_remember(reader, &reader->names, string_id, name);
    return name;
}

int64_t nsys_time(nsys_reader *reader, sqlite3_stmt *row, int column) {
    int64_t time = nsys_integer(row, column);
    if (time > LONGEST_CAPTURE_NS && reader->origin_unix_ns > 0) {
        time -= reader->origin_unix_ns;
    }
    if (time < -LONGEST_CAPTURE_NS || time > 4 * LONGEST_CAPTURE_NS) {
        return CELL_NULL;
    }
    if (time > reader->last_ns) {
        reader->last_ns = time;
    }
    return time;
}

void nsys_count_unusable(nsys_reader *reader) {
    store_problem(reader->trace, "unusable records", CELL_NULL,
                  "a time or an address is missing or impossible", 1);
}

bool nsys_interval(nsys_reader *reader, sqlite3_stmt *row, bool may_be_open, int64_t *start_ns,
                   int64_t *duration_ns) {
    *start_ns = nsys_time(reader, row, 0);
    int64_t end_ns = nsys_time(reader, row, 1);
    bool is_open = may_be_open && end_ns == CELL_NULL;
    if (*start_ns == CELL_NULL || (end_ns < *start_ns && !is_open)) {
        nsys_count_unusable(reader);
        return false;
    }
    *duration_ns = is_open ? CELL_NULL : end_ns - *start_ns;
    return true;
}
