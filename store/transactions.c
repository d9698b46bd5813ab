/* Statements, sticky errors and commits. */
#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

bool writer_fail_sqlite(store *trace) {
    if (!trace->failed) {
        failure_set(&trace->error, 0, "cannot write %s: %s", trace->file.path,
                    sqlite3_errmsg(trace->database));
        trace->error.code = sqlite3_errcode(trace->database) == SQLITE_FULL ? ENOSPC : EIO;
        trace->failed = true;
    }
    return false;
}

bool writer_fail_memory(store *trace) {
    if (!trace->failed) {
        trace->failed = !fail_memory(&trace->error);
    }
    return false;
}

bool store_check(const store *trace, failure *error) {
    if (trace->failed) {
        *error = trace->error;
    }
    return !trace->failed;
}

bool writer_execute(store *trace, const char *sql) {
    return !trace->failed && (sqlite3_exec(trace->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
                              writer_fail_sqlite(trace));
}

bool writer_execute_format(store *trace, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    bool done = sql ? writer_execute(trace, sql) : writer_fail_memory(trace);
    sqlite3_free(sql);
    return done;
}

bool writer_prepare(store *trace, const char *sql, sqlite3_stmt **statement) {
    return !trace->failed &&
           (sqlite3_prepare_v2(trace->database, sql, -1, statement, NULL) == SQLITE_OK ||
            writer_fail_sqlite(trace));
}

bool writer_run(store *trace, sqlite3_stmt *statement) {
    bool done = sqlite3_step(statement) == SQLITE_DONE || writer_fail_sqlite(trace);
    sqlite3_reset(statement);
    return done;
}

bool writer_next_row(store *trace, sqlite3_stmt *query) {
    int status = trace->failed ? SQLITE_DONE : sqlite3_step(query);
    return status == SQLITE_ROW || (status != SQLITE_DONE && writer_fail_sqlite(trace));
}

static bool remove_provisional_rows(store *trace) {
    sqlite3_stmt *select = NULL;
    writer_prepare(trace, "SELECT name, first_row FROM provisional_tails", &select);
    bool any = false;
    while (writer_next_row(trace, select)) {
        any = true;
        const char *table = (const char *)sqlite3_column_text(select, 0);
        long long first_row = sqlite3_column_int64(select, 1);
        if (table == NULL) {
            writer_fail_memory(trace);
        } else if (trace->is_packed) {
            chunks_remove_from(trace, table, first_row);
        } else {
            writer_execute_format(trace, "DELETE FROM \"%w\" WHERE rowid >= %lld", table,
                                  first_row);
        }
    }
    sqlite3_finalize(select);
    return any ? writer_execute(trace, "DELETE FROM provisional_tails") : !trace->failed;
}

bool writer_begin(store *trace) {
    if (trace->failed || !sqlite3_get_autocommit(trace->database)) {
        return !trace->failed;
    }
    return writer_execute(trace, "BEGIN IMMEDIATE") && remove_provisional_rows(trace);
}

bool store_commit(store *trace, failure *error) {
    for (int table = 0; table < TABLE_COUNT; table++) {
        batches_flush(trace, (table_id)table);
    }
    if (chunks_settle(trace) && writer_begin(trace)) {
        writer_execute(trace, "COMMIT");
    }
    if (trace->wal_file >= 0) {
        /* The disk works while we do, and leaves the next checkpoint's sync less to wait for. */
        sync_file_range(trace->wal_file, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    return store_check(trace, error);
}

void store_set_meta(store *trace, const char *key, const char *text) {
    if (writer_begin(trace)) {
        writer_execute_format(
            trace, text ? "REPLACE INTO meta VALUES (%Q, %Q)" : "DELETE FROM meta WHERE key = %Q",
            key, text);
    }
}

void store_set_meta_integer(store *trace, const char *key, int64_t value) {
    if (writer_begin(trace)) {
        writer_execute_format(trace, "REPLACE INTO meta VALUES (%Q, %lld)", key, (long long)value);
    }
}

void store_save_state(store *trace, const void *bytes, size_t length) {
    sqlite3_stmt *replace = NULL;
    if (writer_begin(trace) &&
        writer_prepare(trace, "REPLACE INTO writer_state VALUES (1, ?)", &replace)) {
        sqlite3_bind_blob64(replace, 1, length ? bytes : "", length, SQLITE_STATIC);
        writer_run(trace, replace);
    }
    sqlite3_finalize(replace);
}

bool store_load_state(store *trace, void **bytes, size_t *length, failure *error) {
    *bytes = NULL;
    *length = 0;
    sqlite3_stmt *select = NULL;
    writer_prepare(trace, "SELECT bytes FROM writer_state WHERE length(bytes) > 0", &select);
    if (writer_next_row(trace, select)) {
        const void *saved = sqlite3_column_blob(select, 0);
        size_t saved_length = (size_t)sqlite3_column_bytes(select, 0);
        *bytes = saved ? malloc(saved_length) : NULL;
        if (*bytes != NULL) {
            memcpy(*bytes, saved, saved_length);
            *length = saved_length;
        } else {
            writer_fail_memory(trace);
        }
    }
    sqlite3_finalize(select);
    return store_check(trace, error);
}
