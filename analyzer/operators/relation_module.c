/* Shows a relation to SQL. The table is eponymous, so it needs no change to any schema. */
#include "analyzer/operators/workspace.h"

#include "store/virtual_table.h"

typedef struct {
    sqlite3_vtab_cursor base;
    const workspace_entry *entry;
    relation_reader reader;
    size_t end_chunk;
    const cell *row;
} relation_cursor;

static int connect_table(sqlite3 *database, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **message) {
    (void)count, (void)arguments, (void)message;
    static const char *const types[] = {
        [COLUMN_INTEGER] = "INTEGER", [COLUMN_REAL] = "REAL", [COLUMN_NAME] = "TEXT"};
    const workspace_entry *entry = context;
    sqlite3_str *text = sqlite3_str_new(database);
    sqlite3_str_appendall(text, "CREATE TABLE x(");
    for (int i = 0; i < entry->columns.count; i++) {
        sqlite3_str_appendf(text, "\"%w\" %s,", entry->columns.columns[i].name,
                            types[entry->columns.columns[i].role]);
    }
    sqlite3_str_appendall(text, "first_chunk HIDDEN, last_chunk HIDDEN)");
    return virtual_table_connect(database, text, context, result);
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan) {
    const workspace_entry *entry = virtual_table_context(table);
    for (int i = 0; i < plan->nConstraint; i++) {
        int argument = plan->aConstraint[i].iColumn - entry->columns.count;
        if (argument >= 0 && plan->aConstraint[i].usable) {
            plan->aConstraintUsage[i].argvIndex = argument + 1;
            plan->aConstraintUsage[i].omit = true;
        }
    }
    /* A high price keeps the scan in a join's outer loop, since it has no index. */
    plan->estimatedRows = (sqlite3_int64)entry->rows.count + 1;
    plan->estimatedCost = 1e6 * (double)plan->estimatedRows;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
    (void)table;
    return virtual_table_open(sizeof(relation_cursor), result);
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    relation_reader_free(&((relation_cursor *)base)->reader);
    return virtual_table_close(base);
}

static int refuse(relation_cursor *cursor, const char *reason) {
    sqlite3_free(cursor->base.pVtab->zErrMsg);
    cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s: %s", cursor->entry->name, reason);
    return SQLITE_ERROR;
}

static int next_row(sqlite3_vtab_cursor *base) {
    relation_cursor *cursor = (relation_cursor *)base;
    relation_reader *reader = &cursor->reader;
    if (cursor->entry->dropped) {
        return refuse(cursor, "it was dropped");
    }
    bool ended = reader->at == reader->end && reader->next_chunk >= cursor->end_chunk;
    cursor->row = ended ? NULL : relation_next(reader);
    failure error;
    return cursor->row != NULL || spill_check(reader->rows->pool, &error)
               ? SQLITE_OK
               : refuse(cursor, error.message);
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
                      sqlite3_value **arguments) {
    (void)plan, (void)plan_text;
    relation_cursor *cursor = (relation_cursor *)base;
    workspace_entry *entry = virtual_table_context(base->pVtab);
    relation_reader_free(&cursor->reader);
    cursor->entry = entry;
    cursor->reader.rows = &entry->rows;
    cursor->reader.next_chunk = count == 2 ? (size_t)sqlite3_value_int64(arguments[0]) : 0;
    cursor->end_chunk = count == 2 ? (size_t)sqlite3_value_int64(arguments[1]) + 1 : SIZE_MAX;
    return next_row(base);
}

static int at_end(sqlite3_vtab_cursor *base) {
    return ((relation_cursor *)base)->row == NULL;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    relation_cursor *cursor = (relation_cursor *)base;
    const workspace_entry *entry = cursor->entry;
    if (entry->dropped) {
        return refuse(cursor, "it was dropped");
    }
    if (column >= entry->columns.count || cursor->row[column].integer == CELL_NULL) {
        return SQLITE_OK;
    }
    cell value = cursor->row[column];
    column_role role = entry->columns.columns[column].role;
    if (role == COLUMN_INTEGER) {
        sqlite3_result_int64(context, value.integer);
    } else if (role == COLUMN_REAL) {
        sqlite3_result_double(context, cell_to_real(value));
    } else {
        size_t length = 0;
        const char *text = dictionary_key(&entry->owner->texts, (size_t)value.integer, &length);
        sqlite3_result_text64(context, text, length, SQLITE_TRANSIENT, SQLITE_UTF8);
    }
    return SQLITE_OK;
}

/* Rises from row to row, with gaps. */
static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    const relation_reader *reader = &((relation_cursor *)base)->reader;
    *rowid = (sqlite3_int64)reader->next_chunk * CHUNK_BYTES - (reader->end - reader->at);
    return SQLITE_OK;
}

const sqlite3_module relation_module = {
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = virtual_table_disconnect,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = at_end,
    .xColumn = read_column,
    .xRowid = read_rowid,
};
