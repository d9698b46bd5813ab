#include "store/convert.h"

#include "store/database.h"
#include "store/scan.h"
#include "store/writer.h"

#include <string.h>

typedef struct {
    const char *path;
    conversion how;
    sqlite3 *source;
    store *trace;
    table_id table; /* whose events are being copied */
} copying;

static bool fail_reading(const copying *job, failure *error) {
    return fail(error, "cannot read %s: %s", job->path, sqlite3_errmsg(job->source));
}

static bool may_go_on(const copying *job, failure *error) {
    return store_check(job->trace, error) &&
           (job->how.interrupted == NULL || !*job->how.interrupted || fail(error, "interrupted"));
}

static sqlite3_stmt *select_all(const copying *job, const char *name, failure *error) {
    char *sql = sqlite3_mprintf("SELECT * FROM main.\"%w\"", name);
    sqlite3_stmt *select = NULL;
    if (sql == NULL) {
        (void)fail_memory(error);
    } else if (sqlite3_prepare_v2(job->source, sql, -1, &select, NULL) != SQLITE_OK) {
        fail_reading(job, error);
    }
    sqlite3_free(sql);
    return select;
}

static bool take_events(void *context, cell *rows, size_t count) {
    const copying *job = context;
    size_t width = (size_t)schema_tables[job->table].column_count;
    for (size_t row = 0; row < count; row++) {
        store_append(job->trace, job->table, rows + row * width);
    }
    failure ignored;
    return may_go_on(job, &ignored);
}

static bool copy_events(copying *job, int width, failure *error) {
    const table_description *table = &schema_tables[job->table];
    if (width != table->column_count) {
        return fail(error, "cannot convert %s: the columns of %s were changed", job->path,
                    table->name);
    }
    scan_target target = {.width = width, .sink = take_events, .context = job};
    int columns[SCHEMA_MAX_COLUMNS];
    for (int column = 0; column < width; column++) {
        columns[column] = column;
        target.roles[column] =
            table->columns[column].role == COLUMN_REAL ? COLUMN_REAL : COLUMN_INTEGER;
    }
    return scan_table(job->source, job->table, columns, SCAN_ALL_ROWS, &target, error) ||
           fail(error, "cannot convert %s: %s", job->path, error->message);
}

static bool copy_rows(const copying *job, const char *name, sqlite3_stmt *select, failure *error) {
    int width = sqlite3_column_count(select);
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO \"%w\" VALUES (?", name);
    for (int column = 1; column < width; column++) {
        sqlite3_str_appendall(text, ", ?");
    }
    sqlite3_str_appendall(text, ")");
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *insert = NULL;
    writer_execute_format(job->trace, "DELETE FROM \"%w\"", name);
    (void)(sql ? writer_prepare(job->trace, sql, &insert) : writer_fail_memory(job->trace));
    int status = SQLITE_DONE;
    while (may_go_on(job, error) && (status = sqlite3_step(select)) == SQLITE_ROW) {
        bool bound = true;
        for (int column = 0; column < width; column++) {
            bound &= !sqlite3_bind_value(insert, column + 1, sqlite3_column_value(select, column));
        }
        (void)(bound ? writer_run(job->trace, insert) : writer_fail_memory(job->trace));
    }
    sqlite3_finalize(insert);
    sqlite3_free(sql);
    return status == SQLITE_DONE || status == SQLITE_ROW || fail_reading(job, error);
}

/* Runs one statement only, whatever else the file has put after it. */
static void create_unless_present(const copying *job, const char *name, const char *definition) {
    sqlite3_stmt *find = NULL;
    sqlite3_stmt *create = NULL;
    if (writer_prepare(job->trace, "SELECT 1 FROM sqlite_schema WHERE name = ?", &find) &&
        sqlite3_bind_text(find, 1, name, -1, SQLITE_STATIC) == SQLITE_OK &&
        !writer_next_row(job->trace, find) && writer_prepare(job->trace, definition, &create)) {
        writer_run(job->trace, create);
    }
    sqlite3_finalize(find);
    sqlite3_finalize(create);
}

enum {
    ENTRY_NAME,
    ENTRY_OWNER,
    ENTRY_DEFINITION,
    ENTRY_HAS_ROWS
};

static const char ENTRIES[] =
    "SELECT name, tbl_name, sql, type = 'table' AND rootpage > 0 FROM main.sqlite_schema "
    "WHERE sql LIKE 'CREATE %' AND name NOT GLOB 'sqlite_*' "
    "AND tbl_name NOT IN ('packed_chunks', 'packed_bodies') ORDER BY rowid";

static bool copy_entry(copying *job, sqlite3_stmt *entry, failure *error) {
    const char *name = (const char *)sqlite3_column_text(entry, ENTRY_NAME);
    const char *owner = (const char *)sqlite3_column_text(entry, ENTRY_OWNER);
    const char *definition = (const char *)sqlite3_column_text(entry, ENTRY_DEFINITION);
    if (name == NULL || owner == NULL || definition == NULL) {
        return fail_memory(error);
    }
    /* A virtual table can have no index or trigger. */
    if (!job->how.packed || event_table_called(owner) == TABLE_COUNT) {
        create_unless_present(job, name, definition);
    }
    job->table = event_table_called(name);
    if (job->table == TABLE_COUNT && !sqlite3_column_int(entry, ENTRY_HAS_ROWS)) {
        return true;
    }
    sqlite3_stmt *select = select_all(job, name, error);
    bool copied = select != NULL && (job->table == TABLE_COUNT
                                         ? copy_rows(job, name, select, error)
                                         : copy_events(job, sqlite3_column_count(select), error));
    sqlite3_finalize(select);
    return copied;
}

static bool copy_all(copying *job, failure *error) {
    if (job->how.packed) {
        store_use_packed_layout(job->trace);
    }
    sqlite3_stmt *entries = NULL;
    int status = sqlite3_prepare_v2(job->source, ENTRIES, -1, &entries, NULL);
    bool copied = status == SQLITE_OK || fail_reading(job, error);
    while (copied && (status = sqlite3_step(entries)) == SQLITE_ROW) {
        copied = copy_entry(job, entries, error) && may_go_on(job, error);
    }
    copied = copied && (status == SQLITE_DONE || fail_reading(job, error));
    sqlite3_finalize(entries);
    return copied;
}

bool store_convert(const char *path, const char *output, conversion how, failure *error) {
    copying job = {.path = path, .how = how, .source = database_open_trace(path, false, error)};
    if (job.source != NULL && (scan_register(job.source) || fail_memory(error)) &&
        (database_is_finished(job.source) || fail(error, "%s is still being recorded", path))) {
        job.trace = store_create(output, how.overwrite, error);
    }
    bool copied = job.trace != NULL && copy_all(&job, error);
    sqlite3_close(job.source);
    copied = copied && store_finish(job.trace, error);
    store_close(job.trace);
    return copied;
}
