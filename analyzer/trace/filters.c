#include "analyzer/trace/filters.h"

#include "analyzer/operators/sort.h"
#include "store/tables.h"

#include <string.h>

/* Which of the columns that filters go by a table or view has. */
typedef struct {
    bool start, process, device, arena, track;
} filterable;

static void add_place(sqlite3_str *text, const trace_filters *filters, filterable has) {
    if (has.process && filters->process != CELL_NULL) {
        sqlite3_str_appendf(text, " AND (process = %lld OR process IS NULL)",
                            (long long)filters->process);
    }
    if (has.device && filters->device != CELL_NULL) {
        sqlite3_str_appendf(text, " AND (device = %lld OR device IS NULL%s)",
                            (long long)filters->device, has.arena ? " AND arena IS NULL" : "");
    }
}

/* Returns false when out of memory. The condition stays NULL where every row passes. */
static bool make_condition(const trace_filters *filters, filterable has, char **condition) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "1");
    if (has.start &&
        (filters->from_ns != CELL_NULL || filters->to_ns != CELL_NULL || filters->within)) {
        sqlite3_str_appendall(text, " AND start_ns >= window_from() AND start_ns < window_to()");
        sqlite3_str_appendall(text, filters->within ? " AND in_window(start_ns)" : "");
    }
    add_place(text, filters, has);
    if (has.track && (filters->process != CELL_NULL || filters->device != CELL_NULL)) {
        sqlite3_str_appendall(text, " AND track IN (SELECT id FROM main.track_rows WHERE 1");
        add_place(text, filters, (filterable){.process = true, .device = true, .arena = true});
        sqlite3_str_appendall(text, ")");
    }
    *condition = sqlite3_str_finish(text);
    bool made = *condition != NULL;
    if (made && strcmp(*condition, "1") == 0) {
        sqlite3_free(*condition);
        *condition = NULL;
    }
    return made;
}

static bool shadow(sqlite3 *database, const trace_filters *filters, const char *name,
                   sqlite3_str *views) {
    char *select = sqlite3_mprintf("SELECT * FROM main.\"%w\"", name);
    sqlite3_stmt *statement = NULL;
    int status = select ? sqlite3_prepare_v2(database, select, -1, &statement, NULL) : SQLITE_NOMEM;
    filterable has = {0};
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *column = sqlite3_column_name(statement, i);
        has.start |= sqlite3_stricmp(column, "start_ns") == 0;
        has.process |= sqlite3_stricmp(column, "process") == 0;
        has.device |= sqlite3_stricmp(column, "device") == 0;
        has.arena |= sqlite3_stricmp(column, "arena") == 0;
        has.track |= sqlite3_stricmp(column, "track") == 0;
    }
    sqlite3_finalize(statement);
    char *condition = NULL;
    /* A view that someone added, and that doesn't work here, is left as it is. */
    bool done = status != SQLITE_NOMEM && make_condition(filters, has, &condition);
    if (condition != NULL) {
        sqlite3_str_appendf(views, "CREATE TEMP VIEW \"%w\" AS %s WHERE %s;", name, select,
                            condition);
    }
    sqlite3_free(condition);
    sqlite3_free(select);
    return done;
}

bool filters_compile(sqlite3 *database, const trace_filters *filters, filter_sql *sql,
                     failure *error) {
    if (!make_condition(filters, (filterable){.start = true, .track = true}, &sql->events) ||
        !make_condition(filters, (filterable){.track = true}, &sql->timeless)) {
        return fail_memory(error);
    }
    if (sql->events == NULL) {
        return true;
    }
    sqlite3_str *views = sqlite3_str_new(NULL);
    sqlite3_stmt *list = NULL; /* what was lost is told whatever the filters */
    bool done = !sqlite3_prepare_v2(
        database, "SELECT name FROM main.sqlite_schema WHERE type = 'view' AND name <> 'problems'",
        -1, &list, NULL);
    while (done && sqlite3_step(list) == SQLITE_ROW) {
        done = shadow(database, filters, (const char *)sqlite3_column_text(list, 0), views);
    }
    done = sqlite3_finalize(list) == SQLITE_OK && done;
    for (int table = 0; done && table < TABLE_COUNT; table++) {
        done = !schema_tables[table].holds_events ||
               shadow(database, filters, schema_tables[table].name, views);
    }
    sql->views = sqlite3_str_finish(views);
    return (done && sql->views != NULL) || fail(error, "cannot apply the filters: out of memory");
}

void filters_free(filter_sql *sql) {
    sqlite3_free(sql->views);
    sqlite3_free(sql->events);
    sqlite3_free(sql->timeless);
}

/* A range that never ended lasts for ever, and one with no length still holds its own start. */
static bool add_ranges(trace *opened, const char *name, time_window *window, time_span bounds,
                       failure *error) {
    char *where = sqlite3_mprintf("start_ns NOT NULL AND name IN (SELECT id FROM main.names "
                                  "WHERE %Q IN (text, fold_name(text)))",
                                  name);
    source input = {"range_rows", where, true, 2, {"start_ns", "duration_ns"}};
    sorter *sorted = where || fail_memory(error) ? sort_source(opened, &input, 1, 0, error) : NULL;
    bool done = sorted != NULL;
    bool found = false;
    for (const cell *row = NULL; done && (row = sorter_next(sorted)) != NULL; found = true) {
        int64_t length = row[1].integer > 0 ? row[1].integer : 1;
        int64_t end = row[1].integer == CELL_NULL ? INT64_MAX : add_clamped(row[0].integer, length);
        done = window_add(window, (time_span){row[0].integer, end}, bounds) || fail_memory(error);
    }
    sorter_destroy(sorted);
    sqlite3_free(where);
    return done && spill_check(trace_workspace(opened)->pool, error) &&
           (found ||
            fail(error, "--within: no range is called '%s'; the ranges report lists them", name));
}

bool filters_find_window(trace *opened, time_window *window, failure *error) {
    const trace_filters *filters = trace_active_filters(opened);
    time_span bounds = {filters->from_ns == CELL_NULL ? -INT64_MAX : filters->from_ns,
                        filters->to_ns == CELL_NULL ? INT64_MAX : filters->to_ns};
    window->is_set =
        filters->from_ns != CELL_NULL || filters->to_ns != CELL_NULL || filters->within;
    if (filters->within != NULL) {
        return add_ranges(opened, filters->within, window, bounds, error);
    }
    return window_add(window, bounds, bounds) || fail_memory(error);
}
