/* What is stored once and referred to by id: names, tracks, shapes, arenas, processes, problems. */
#include "store/writer.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <string.h>

/* Above any pid that Linux gives out. */
#define PID_REUSE_STEP INT64_C(10000000)

static int64_t add_clean_name(store *trace, const char *text, size_t length) {
    bool added = false;
    int64_t id = dictionary_add(&trace->names, text, length, &added) + 1;
    if (id == 0) {
        writer_fail_memory(trace);
    } else if (added && writer_begin(trace) &&
               (trace->insert_name != NULL ||
                writer_prepare(trace, "INSERT INTO names VALUES (?, ?)", &trace->insert_name))) {
        sqlite3_bind_int64(trace->insert_name, 1, id);
        sqlite3_bind_text64(trace->insert_name, 2, text, length, SQLITE_STATIC, SQLITE_UTF8);
        writer_run(trace, trace->insert_name);
    }
    return id;
}

static int64_t add_repaired_name(store *trace, const char *text, size_t length) {
    char *clean = utf8_repair(text, length);
    int64_t id = clean ? add_clean_name(trace, clean, strlen(clean)) : writer_fail_memory(trace);
    free(clean);
    return id;
}

int64_t store_name_bytes(store *trace, const char *text, size_t length) {
    int64_t known = dictionary_find(&trace->names, text, length);
    if (known >= 0) {
        return known + 1;
    }
    return utf8_is_clean(text, length) ? add_clean_name(trace, text, length)
                                       : add_repaired_name(trace, text, length);
}

int64_t store_name(store *trace, const char *text) {
    return text ? store_name_bytes(trace, text, strlen(text)) : CELL_NULL;
}

const char *store_name_text(const store *trace, int64_t name) {
    bool known = name > 0 && (size_t)name <= trace->names.ends.count;
    return known ? dictionary_key(&trace->names, (size_t)name - 1, NULL) : "";
}

/* A row of these tables is its id, then the columns that make it distinct, then any others. */
static dictionary *keys_of(store *trace, table_id table, size_t *key_bytes) {
    switch (table) {
    case TABLE_TRACK_ROWS:
        *key_bytes = sizeof(track_row) - sizeof(cell);
        return &trace->tracks;
    case TABLE_SHAPE_ROWS:
        *key_bytes = sizeof(shape_row) - sizeof(cell);
        return &trace->shapes;
    case TABLE_ARENA_IDENTITY_ROWS:
        *key_bytes = offsetof(arena_identity_row, layout) - sizeof(cell);
        return &trace->arenas;
    default:
        *key_bytes = offsetof(problem_row, count) - sizeof(cell);
        return &trace->problems;
    }
}

static int64_t find_id(store *trace, table_id table, const void *row, bool *added) {
    size_t key_bytes = 0;
    dictionary *keys = keys_of(trace, table, &key_bytes);
    int64_t id = dictionary_add(keys, (const cell *)row + 1, key_bytes, added) + 1;
    return id > 0 ? id : writer_fail_memory(trace);
}

static int64_t intern_row(store *trace, table_id table, const void *row) {
    bool added = false;
    int64_t id = find_id(trace, table, row, &added);
    if (added) {
        cell cells[SCHEMA_MAX_COLUMNS];
        memcpy(cells, row, (size_t)schema_tables[table].column_count * sizeof(cell));
        cells[0].integer = id;
        store_append(trace, table, cells);
    }
    return id;
}

int64_t store_track(store *trace, const track_row *track) {
    return intern_row(trace, TABLE_TRACK_ROWS, track);
}

int64_t store_shape(store *trace, const shape_row *shape) {
    return intern_row(trace, TABLE_SHAPE_ROWS, shape);
}

int64_t store_arena(store *trace, const arena_identity_row *arena) {
    return intern_row(trace, TABLE_ARENA_IDENTITY_ROWS, arena);
}

int64_t store_add_process(store *trace, const process_row *process) {
    process_row row = *process;
    row.id = row.pid == CELL_NULL ? 0 : row.pid;
    while (map_find(&trace->processes, row.id) != NULL) {
        row.id = (int64_t)((uint64_t)row.id + PID_REUSE_STEP);
    }
    if (map_insert(&trace->processes, row.id) == NULL) {
        writer_fail_memory(trace);
    }
    store_append(trace, TABLE_PROCESS_ROWS, &row);
    return row.id;
}

void store_end_process(store *trace, int64_t process, int64_t end_ns) {
    if (writer_begin(trace) && batches_flush(trace, TABLE_PROCESS_ROWS)) {
        writer_execute_format(trace, "UPDATE process_rows SET end_ns = %lld WHERE id = %lld",
                              (long long)end_ns, (long long)process);
    }
}

void store_problem(store *trace, const char *kind, int64_t process, const char *detail,
                   int64_t count) {
    problem_row row = {.kind = store_name(trace, kind), .process = process, .count = count};
    row.detail = store_name(trace, detail);
    store_problem_row(trace, &row);
}

void store_problem_row(store *trace, const problem_row *problem) {
    problem_row row = *problem;
    bool added = false;
    row.id = find_id(trace, TABLE_PROBLEM_ROWS, &row, &added);
    if (added && !array_push(&trace->problem_counts, 0)) {
        writer_fail_memory(trace);
    }
    if (!trace->failed) {
        int64_t *total = &trace->problem_counts.items[row.id - 1];
        if (__builtin_add_overflow(*total, problem->count, total)) {
            *total = INT64_MAX;
        }
        row.count = *total;
        store_append(trace, TABLE_PROBLEM_ROWS, &row);
    }
}

/* Returns the id that the row has in memory, which must be the one it has in the file. */
static int64_t load_row(store *trace, sqlite3_stmt *select, table_id table) {
    if (table == TABLE_COUNT) {
        const char *text = (const char *)sqlite3_column_text(select, 1);
        return text ? dictionary_add(&trace->names, text, strlen(text), NULL) + 1 : 0;
    }
    cell cells[SCHEMA_MAX_COLUMNS] = {0};
    for (int column = 0; column < schema_tables[table].column_count; column++) {
        bool is_null = sqlite3_column_type(select, column) == SQLITE_NULL;
        cells[column].integer = is_null ? CELL_NULL : sqlite3_column_int64(select, column);
    }
    if (table == TABLE_PROCESS_ROWS) {
        return map_insert(&trace->processes, cells[0].integer) ? cells[0].integer
                                                               : writer_fail_memory(trace);
    }
    if (table == TABLE_PROBLEM_ROWS &&
        !array_push(&trace->problem_counts,
                    cells[offsetof(problem_row, count) / sizeof(cell)].integer)) {
        return writer_fail_memory(trace);
    }
    return find_id(trace, table, cells, NULL);
}

/* TABLE_COUNT stands for `names`, the one table that holds text. */
static bool load_table(store *trace, table_id table) {
    const char *name = table == TABLE_COUNT ? "names" : schema_tables[table].name;
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql, "SELECT * FROM %s ORDER BY id", name);
    sqlite3_stmt *select = NULL;
    writer_prepare(trace, sql, &select);
    while (writer_next_row(trace, select)) {
        if (load_row(trace, select, table) != sqlite3_column_int64(select, 0) && !trace->failed) {
            failure_set(&trace->error, 0, "cannot load %s from %s", name, trace->file.path);
            trace->failed = true;
        }
    }
    sqlite3_finalize(select);
    return !trace->failed;
}

bool lookups_load(store *trace) {
    return load_table(trace, TABLE_COUNT) && load_table(trace, TABLE_PROCESS_ROWS) &&
           load_table(trace, TABLE_TRACK_ROWS) && load_table(trace, TABLE_SHAPE_ROWS) &&
           load_table(trace, TABLE_ARENA_IDENTITY_ROWS) && load_table(trace, TABLE_PROBLEM_ROWS);
}

int64_t store_value(store *trace, const char *format, ...) {
    for (table_id table = 0; table < TABLE_COUNT; table++) {
        if (!schema_tables[table].holds_events && !batches_flush(trace, table)) {
            return CELL_NULL;
        }
    }
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *query = NULL;
    bool has_value = (sql ? writer_prepare(trace, sql, &query) : writer_fail_memory(trace)) &&
                     writer_next_row(trace, query) &&
                     sqlite3_column_type(query, 0) == SQLITE_INTEGER;
    int64_t value = has_value ? sqlite3_column_int64(query, 0) : CELL_NULL;
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return value;
}
