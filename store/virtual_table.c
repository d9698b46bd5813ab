#include "store/virtual_table.h"

#include <stdlib.h>

typedef struct {
    sqlite3_vtab base;
    void *context;
} simple_table;

int virtual_table_connect(sqlite3 *database, sqlite3_str *declaration, void *context,
                          sqlite3_vtab **result) {
    char *sql = sqlite3_str_finish(declaration);
    int status = sql ? sqlite3_declare_vtab(database, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (status != SQLITE_OK) {
        return status;
    }
    simple_table *table = calloc(1, sizeof *table);
    if (table == NULL) {
        return SQLITE_NOMEM;
    }
    table->context = context;
    *result = &table->base;
    return SQLITE_OK;
}

void *virtual_table_context(const sqlite3_vtab *table) {
    return ((const simple_table *)table)->context;
}

int virtual_table_disconnect(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

int virtual_table_open(size_t size, sqlite3_vtab_cursor **result) {
    *result = calloc(1, size);
    return *result ? SQLITE_OK : SQLITE_NOMEM;
}

int virtual_table_close(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}
