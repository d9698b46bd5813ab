/* SQLite for the files that are also compiled into the loadable extension, where every call goes
 * to the SQLite that loaded it. The store is built with SQLITE_CORE, and calls SQLite directly. */
#ifndef WARPLOG_STORE_PACKED_SQLITE_API_H
#define WARPLOG_STORE_PACKED_SQLITE_API_H

#include "schema/tables.h"

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

static inline void result_cell(sqlite3_context *context, column_role role, cell value) {
    if (role == COLUMN_REAL) {
        sqlite3_result_double(context, value.real); /* NaN becomes NULL */
    } else if (value.integer != CELL_NULL) {
        sqlite3_result_int64(context, value.integer);
    }
}

#endif
