#include "store/packed/module.h"

#include "store/packed/indexed_copy.h"
#include "store/packed/plan.h"
#include "store/packed/sqlite_api.h"

#include <stdlib.h>

enum {
    /* By then, scanning has cost about as much as copying and indexing does. */
    SCANS_BEFORE_COPYING = 64
};

/* The copy lasts while any cursor is open, since the rows can't change meanwhile. A subquery that
 * runs again opens its new cursor before it closes the old. */
typedef struct {
    sqlite3_vtab base;
    sqlite3 *database;
    char *schema;
    table_id id;
    int cursors, searches;
    indexed_copy copy;
} packed_table;

typedef struct {
    sqlite3_vtab_cursor base;
    bool is_at_end;
    size_t position;      /* among the reader's chosen rows */
    sqlite3_stmt *search; /* in the copy; NULL while the reader is used */
    const char *search_plan;
    bool is_reader_open;
    chunk_reader reader;
} packed_cursor;

static int disconnect(sqlite3_vtab *base) {
    sqlite3_free(((packed_table *)base)->schema);
    free(base);
    return SQLITE_OK;
}

static int declare(sqlite3 *database, table_id id) {
    sqlite3_str *text = sqlite3_str_new(database);
    sqlite3_str_appendall(text, "CREATE TABLE x");
    append_column_definitions(text, &schema_tables[id]);
    char *sql = sqlite3_str_finish(text);
    int status = sql ? sqlite3_declare_vtab(database, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status == SQLITE_OK ? sqlite3_vtab_config(database, SQLITE_VTAB_INNOCUOUS) : status;
}

static int connect_table(sqlite3 *database, void *unused, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **message) {
    (void)unused, (void)count;
    table_id id = event_table_called(arguments[2]);
    if (id == TABLE_COUNT) {
        *message = sqlite3_mprintf("%s is not an event table of this warplog", arguments[2]);
        return SQLITE_ERROR;
    }
    packed_table *table = calloc(1, sizeof *table);
    if (table == NULL) {
        return SQLITE_NOMEM;
    }
    *table = (packed_table){
        .database = database, .schema = sqlite3_mprintf("%s", arguments[1]), .id = id};
    int status = table->schema ? declare(database, id) : SQLITE_NOMEM;
    if (status != SQLITE_OK) {
        disconnect(&table->base);
        return status;
    }
    *result = &table->base;
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
    return plan_choose(&schema_tables[((packed_table *)base)->id], plan);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
    packed_cursor *cursor = malloc(sizeof *cursor); /* the reader is large, and may go unused */
    if (cursor == NULL) {
        return SQLITE_NOMEM;
    }
    cursor->search = NULL;
    cursor->search_plan = NULL;
    cursor->is_reader_open = false;
    ((packed_table *)base)->cursors++;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    packed_cursor *cursor = (packed_cursor *)base;
    packed_table *table = (packed_table *)base->pVtab;
    sqlite3_finalize(cursor->search);
    if (cursor->is_reader_open) {
        chunk_reader_close(&cursor->reader);
    }
    if (--table->cursors == 0) {
        indexed_copy_free(&table->copy);
        table->searches = 0;
    }
    free(cursor);
    return SQLITE_OK;
}

static int explain(const packed_cursor *cursor, int status) {
    if (status != SQLITE_OK) {
        sqlite3_vtab *table = cursor->base.pVtab;
        sqlite3_free(table->zErrMsg);
        table->zErrMsg = cursor->is_reader_open && cursor->reader.status != SQLITE_OK
                             ? sqlite3_mprintf("%s", cursor->reader.error.message)
                             : sqlite3_mprintf("cannot index a table: %s", sqlite3_errstr(status));
    }
    return status;
}

static int next(sqlite3_vtab_cursor *base) {
    packed_cursor *cursor = (packed_cursor *)base;
    if (cursor->search != NULL) {
        cursor->is_at_end = sqlite3_step(cursor->search) != SQLITE_ROW;
        return cursor->is_at_end ? explain(cursor, sqlite3_reset(cursor->search)) : SQLITE_OK;
    }
    if (++cursor->position < cursor->reader.chosen_count) {
        return SQLITE_OK;
    }
    cursor->position = 0;
    cursor->is_at_end = !chunk_reader_next(&cursor->reader);
    return explain(cursor, cursor->reader.status);
}

static chunk_reader *reader_of(packed_cursor *cursor) {
    const packed_table *table = (packed_table *)cursor->base.pVtab;
    if (!cursor->is_reader_open) {
        chunk_reader_open(&cursor->reader, table->database, table->schema, table->id);
        cursor->is_reader_open = true;
    }
    return &cursor->reader;
}

static int prepare_search(packed_cursor *cursor, unsigned keys, const row_bounds *bounds) {
    packed_table *table = (packed_table *)cursor->base.pVtab;
    int status =
        table->copy.database ? SQLITE_OK : indexed_copy_fill(&table->copy, reader_of(cursor));
    return status != SQLITE_OK ? status
                               : indexed_copy_prepare(&table->copy, &schema_tables[table->id], keys,
                                                      bounds, &cursor->search);
}

static int filter(sqlite3_vtab_cursor *base, int keys, const char *plan, int count,
                  sqlite3_value **arguments) {
    packed_cursor *cursor = (packed_cursor *)base;
    packed_table *table = (packed_table *)base->pVtab;
    row_bounds bounds = plan_bounds(plan, count, arguments);
    if (plan != cursor->search_plan) { /* each side of an OR has its own */
        sqlite3_finalize(cursor->search);
        cursor->search = NULL;
        cursor->search_plan = plan;
    }
    if (keys == 0 || table->searches < SCANS_BEFORE_COPYING) {
        table->searches += keys != 0;
        cursor->position = 0;
        chunk_reader_start(reader_of(cursor), &bounds);
        return next(base);
    }
    int status = cursor->search ? SQLITE_OK : prepare_search(cursor, (unsigned)keys, &bounds);
    if (status != SQLITE_OK) {
        return explain(cursor, status);
    }
    indexed_copy_start(cursor->search, &bounds);
    return next(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    return ((packed_cursor *)base)->is_at_end;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    packed_cursor *cursor = (packed_cursor *)base;
    if (cursor->search != NULL) {
        sqlite3_result_value(context, sqlite3_column_value(cursor->search, column));
        return SQLITE_OK;
    }
    chunk_reader *reader = &cursor->reader;
    const cell *values = chunk_reader_column(reader, column);
    if (values == NULL) {
        return explain(cursor, reader->status);
    }
    result_cell(context, reader->table->columns[column].role,
                values[reader->chosen[cursor->position]]);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    const packed_cursor *cursor = (packed_cursor *)base;
    *rowid = cursor->search
                 ? sqlite3_column_int64(cursor->search, sqlite3_column_count(cursor->search) - 1)
                 : cursor->reader.first_rowid + cursor->reader.chosen[cursor->position];
    return SQLITE_OK;
}

/* Apart from xConnect, or SQLite would offer the module's own name as a table. */
static int create_table(sqlite3 *database, void *unused, int count, const char *const *arguments,
                        sqlite3_vtab **result, char **message) {
    return connect_table(database, unused, count, arguments, result, message);
}

int packed_register(sqlite3 *database) {
    static const sqlite3_module module = {
        .xCreate = create_table,
        .xConnect = connect_table,
        .xBestIndex = best_index,
        .xDisconnect = disconnect,
        .xDestroy = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = filter,
        .xNext = next,
        .xEof = is_at_end,
        .xColumn = read_column,
        .xRowid = read_rowid,
    };
    return sqlite3_create_module(database, PACKED_MODULE, &module, NULL);
}
