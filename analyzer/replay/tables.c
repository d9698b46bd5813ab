#include "analyzer/replay/tables.h"

#include "analyzer/replay/figures.h"
#include "store/virtual_table.h"

static const char problems_view[] =
    "CREATE TEMP VIEW problems AS SELECT * FROM main.problems UNION ALL "
    "SELECT kind, count, process, 'arena ' || name FROM arena_problems JOIN main.arenas USING "
    "(arena)";

/* Once `ready` it never changes, since cursors point into it. */
typedef struct {
    bool ready;
    ARRAY(arena_result) arenas;
    ARRAY(cycle_result) cycles;
    ARRAY(problem_result) problems;
} results;

typedef struct {
    replay_tables *owner;
    figure_table_id id;
} table_binding;

struct replay_tables {
    trace *opened;
    results basic, with_fragmentation;
    timeline merged;
    table_binding bindings[FIGURE_TABLE_COUNT];
};

/* ---- Replaying ---- */

typedef struct {
    replay run;
    results *kept;
} gathering;

static void results_free(results *kept) {
    array_free(&kept->arenas);
    array_free(&kept->cycles);
    array_free(&kept->problems);
}

static bool keep_figures(results *kept, const replay *run) {
    bool done = true;
    for (size_t index = 0; done && index < run->arenas.count; index++) {
        const arena_state *arena = &run->arenas.items[index].state;
        done = array_push(&kept->arenas, (arena_result){arena->identity.id, arena->figures});
        for (int kind = 0; done && kind < ARENA_PROBLEM_COUNT; kind++) {
            problem_result problem = {arena->identity.id, arena->figures.problems[kind],
                                      arena_problem_names[kind]};
            done = problem.count == 0 || array_push(&kept->problems, problem);
        }
    }
    kept->ready = done;
    return done;
}

static bool keep_cycle(void *context, const arena_state *arena, const arena_cycle *cycle) {
    gathering *self = context;
    const replay_track *track = replay_find_track(&self->run, cycle->track);
    cycle_result row = {arena->identity.id, track->process, track->thread, *cycle};
    return !cycle->selected || array_push(&self->kept->cycles, row);
}

static void forget_cycles(void *context) {
    ((gathering *)context)->kept->cycles.count = 0;
}

static const results *results_for(replay_tables *tables, bool fragmentation, failure *error) {
    fragmentation |= tables->with_fragmentation.ready;
    gathering self = {.kept = fragmentation ? &tables->with_fragmentation : &tables->basic};
    if (self.kept->ready) {
        return self.kept;
    }
    results_free(self.kept);
    self.run.options = (arena_options){.fragmentation = fragmentation,
                                       .context = &self,
                                       .cycle_ended = fragmentation ? keep_cycle : NULL};
    self.run.restart = forget_cycles;
    bool done = replay_run(&self.run, tables->opened, error) &&
                (keep_figures(self.kept, &self.run) || fail_memory(error));
    replay_free(&self.run);
    return done ? self.kept : NULL;
}

timeline *replay_tables_timeline(replay_tables *tables) {
    return &tables->merged;
}

bool replay_tables_are_ready(const replay_tables *tables) {
    return tables->basic.ready || tables->with_fragmentation.ready;
}

void replay_tables_offer(replay_tables *tables, const replay *run) {
    if (!tables->basic.ready) {
        results_free(&tables->basic);
        keep_figures(&tables->basic, run);
    }
}

/* ---- The virtual tables ---- */

typedef struct {
    sqlite3_vtab_cursor base;
    const figure_table *table;
    const char *rows;
    size_t count, position;
} figure_cursor;

static int connect_table(sqlite3 *database, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **message) {
    (void)count, (void)arguments, (void)message;
    static const char *const types[] = {[FIGURE_INTEGER] = "INTEGER",
                                        [FIGURE_REAL] = "REAL",
                                        [FIGURE_BOOLEAN] = "INTEGER",
                                        [FIGURE_TEXT] = "TEXT"};
    const table_binding *binding = context;
    sqlite3_str *text = sqlite3_str_new(database);
    sqlite3_str_appendall(text, "CREATE TABLE figures(");
    for (const figure_column *column = figure_tables[binding->id].columns; column->name; column++) {
        sqlite3_str_appendf(text, "%s %s%c", column->name, types[column->type],
                            column[1].name ? ',' : ')');
    }
    return virtual_table_connect(database, text, context, made);
}

/* A high cost makes it the outer loop of a join, so that it is read once. */
static int plan(sqlite3_vtab *table, sqlite3_index_info *index) {
    (void)table;
    index->estimatedCost = 1e9;
    index->estimatedRows = 1000;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made) {
    (void)table;
    return virtual_table_open(sizeof(figure_cursor), made);
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                         sqlite3_value **values) {
    (void)number, (void)text, (void)count, (void)values;
    figure_cursor *cursor = (figure_cursor *)base;
    const table_binding *binding = virtual_table_context(base->pVtab);
    cursor->table = &figure_tables[binding->id];
    failure error;
    const results *kept = results_for(binding->owner, cursor->table->needs_fragmentation, &error);
    if (kept == NULL) {
        base->pVtab->zErrMsg = sqlite3_mprintf("cannot replay the arenas: %s", error.message);
        return SQLITE_ERROR;
    }
    cursor->position = 0;
    if (binding->id == CYCLE_FIGURES) {
        cursor->rows = (const char *)kept->cycles.items;
        cursor->count = kept->cycles.count;
    } else if (binding->id == ARENA_PROBLEMS) {
        cursor->rows = (const char *)kept->problems.items;
        cursor->count = kept->problems.count;
    } else {
        cursor->rows = (const char *)kept->arenas.items;
        cursor->count = kept->arenas.count;
    }
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor) {
    ((figure_cursor *)cursor)->position++;
    return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base) {
    const figure_cursor *cursor = (figure_cursor *)base;
    return cursor->position >= cursor->count;
}

/* SQLite itself reads a NaN as NULL. */
static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int number) {
    const figure_cursor *cursor = (figure_cursor *)base;
    const figure_column *column = &cursor->table->columns[number];
    const void *field = cursor->rows + cursor->position * cursor->table->row_size + column->offset;
    if (column->type == FIGURE_REAL) {
        sqlite3_result_double(result, *(const double *)field);
    } else if (column->type == FIGURE_BOOLEAN) {
        sqlite3_result_int(result, *(const bool *)field);
    } else if (column->type == FIGURE_TEXT) {
        sqlite3_result_text(result, *(const char *const *)field, -1, SQLITE_STATIC);
    } else if (*(const int64_t *)field != CELL_NULL) {
        sqlite3_result_int64(result, *(const int64_t *)field);
    }
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
    *rowid = (sqlite3_int64)((figure_cursor *)cursor)->position;
    return SQLITE_OK;
}

static const sqlite3_module figure_module = {.xConnect = connect_table,
                                             .xBestIndex = plan,
                                             .xDisconnect = virtual_table_disconnect,
                                             .xOpen = open_cursor,
                                             .xClose = virtual_table_close,
                                             .xFilter = rewind_cursor,
                                             .xNext = next_row,
                                             .xEof = at_end,
                                             .xColumn = read_column,
                                             .xRowid = read_rowid};

replay_tables *replay_tables_attach(trace *opened, failure *error) {
    sqlite3 *database = trace_database(opened);
    replay_tables *tables = calloc(1, sizeof *tables);
    bool done = tables != NULL;
    for (figure_table_id id = 0; done && id < FIGURE_TABLE_COUNT; id++) {
        tables->opened = opened;
        tables->bindings[id] = (table_binding){tables, id};
        done = !sqlite3_create_module(database, figure_tables[id].name, &figure_module,
                                      &tables->bindings[id]);
    }
    if (!done || sqlite3_exec(database, problems_view, NULL, NULL, NULL) != SQLITE_OK) {
        failure_set(error, 0, "cannot prepare arena replay: %s",
                    tables ? sqlite3_errmsg(database) : "out of memory");
        free(tables);
        return NULL;
    }
    return tables;
}

void replay_tables_destroy(replay_tables *tables) {
    if (tables != NULL) {
        results_free(&tables->basic);
        results_free(&tables->with_fragmentation);
        timeline_free(&tables->merged);
        free(tables);
    }
}
