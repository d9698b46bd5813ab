#include "analyzer/trace/trace.h"

#include "analyzer/import/import.h"
#include "analyzer/import/snapshot/spooled.h"
#include "analyzer/operators/workspace.h"
#include "analyzer/replay/tables.h"
#include "analyzer/trace/filters.h"
#include "analyzer/trace/fold.h"
#include "analyzer/trace/guard.h"
#include "base/path.h"
#include "base/scratch_folder.h"
#include "recorder/collector/recovery.h"
#include "store/database.h"

#include <errno.h>

struct trace {
    char path[PATH_MAX];
    scratch_folder scratch; /* holds the trace made from another tool's file */
    failure caveat;
    trace_filters filters;
    sqlite3 *database;
    bool is_finished;
    filter_sql sql;
    time_window window;
    workspace *space;
    replay_tables *replayed;
};

/* Imports another tool's file, or finishes a recording whose collector was killed. */
static bool make_readable(trace *opened, const char *path, failure *error) {
    if (import_recognises(path)) {
        return scratch_folder_create(&opened->scratch, error) &&
               path_format(opened->path, error, "%s/trace.db", opened->scratch.path) &&
               import_file(path, opened->path, (import_options){.packed = true}, error);
    }
    return recovery_catch_up(path, merge_any_snapshots, &opened->caveat, error) &&
           path_format(opened->path, error, "%s", path);
}

/* What every connection to the trace needs. */
static bool equip(trace *opened, sqlite3 *database) {
    guard_connection(database);
    return scan_register(database) && fold_register(database) &&
           window_register(&opened->window, database) && workspace_share(opened->space, database) &&
           (opened->sql.views == NULL || !sqlite3_exec(database, opened->sql.views, 0, 0, 0));
}

static bool prepare(trace *opened, const char *path, failure *error) {
    sqlite3 *database = opened->database;
    if (sqlite3_exec(database, "BEGIN; SELECT count(*) FROM main.meta", 0, 0, 0) != SQLITE_OK) {
        return fail(error, "cannot read %s: %s", path, sqlite3_errmsg(database));
    }
    opened->is_finished = database_is_finished(database);
    opened->space = workspace_create(database, error);
    return opened->space != NULL &&
           filters_compile(database, &opened->filters, &opened->sql, error) &&
           (equip(opened, database) ||
            fail(error, "cannot read %s: %s", path, sqlite3_errmsg(database))) &&
           filters_find_window(opened, &opened->window, error) &&
           (opened->replayed = replay_tables_attach(opened, error)) != NULL;
}

trace *trace_open(const char *path, const trace_filters *filters, failure *error) {
    trace *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        (void)fail_memory(error);
        return NULL;
    }
    opened->filters = *filters;
    bool has_window = filters->to_ns == CELL_NULL || filters->from_ns < filters->to_ns ||
                      fail(error, "--from must be before --to");
    if (has_window && make_readable(opened, path, error)) {
        opened->database = database_open_trace(opened->path, false, error);
    }
    if (opened->database == NULL || !prepare(opened, path, error)) {
        trace_close(opened);
        return NULL;
    }
    return opened;
}

void trace_close(trace *opened) {
    if (opened != NULL) {
        sqlite3_close_v2(opened->database);
        replay_tables_destroy(opened->replayed);
        workspace_destroy(opened->space);
        filters_free(&opened->sql);
        array_free(&opened->window.spans);
        scratch_folder_remove(&opened->scratch);
        free(opened);
    }
}

sqlite3 *trace_database(const trace *opened) {
    return opened->database;
}

const trace_filters *trace_active_filters(const trace *opened) {
    return &opened->filters;
}

const char *trace_caveat(const trace *opened) {
    return opened->caveat.message[0] != '\0' ? opened->caveat.message : NULL;
}

bool trace_is_live(const trace *opened) {
    return !opened->is_finished && opened->caveat.code == EINPROGRESS;
}

workspace *trace_workspace(const trace *opened) {
    return opened->space;
}

replay_tables *trace_replay_tables(const trace *opened) {
    return opened->replayed;
}

time_window *trace_window(trace *opened) {
    return &opened->window;
}

const char *trace_event_condition(const trace *opened, bool history) {
    return history ? opened->sql.timeless : opened->sql.events;
}

sqlite3 *trace_connect_worker(trace *opened) {
    failure ignored;
    sqlite3 *database =
        opened->is_finished ? database_open_trace(opened->path, false, &ignored) : NULL;
    int replaced = 0;
    sqlite3_file_control(opened->database, "main", SQLITE_FCNTL_HAS_MOVED, &replaced);
    if (database != NULL && (replaced || !equip(opened, database))) {
        sqlite3_close(database);
        return NULL;
    }
    return database;
}
