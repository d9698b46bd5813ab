/* The start and end that simple virtual tables have in common. Such a table holds nothing but the
 * context that its module was created with.
 *
 *     static int connect_table(sqlite3 *database, void *context, …, sqlite3_vtab **result, …) {
 *         sqlite3_str *declaration = sqlite3_str_new(database);
 *         sqlite3_str_appendall(declaration, "CREATE TABLE x(a, b)");
 *         return virtual_table_connect(database, declaration, context, result);
 *     }
 */
#ifndef WARPLOG_STORE_VIRTUAL_TABLE_H
#define WARPLOG_STORE_VIRTUAL_TABLE_H

#include <sqlite3.h>
#include <stddef.h>

/* Frees the declaration. */
int virtual_table_connect(sqlite3 *database, sqlite3_str *declaration, void *context,
                          sqlite3_vtab **result);
void *virtual_table_context(const sqlite3_vtab *table);
int virtual_table_disconnect(sqlite3_vtab *table);

/* Makes a cursor of `size` bytes, all zero. */
int virtual_table_open(size_t size, sqlite3_vtab_cursor **result);
int virtual_table_close(sqlite3_vtab_cursor *cursor);

#endif
