/* The read-only virtual tables through which SQL sees a packed trace's event tables. */
#ifndef WARPLOG_STORE_PACKED_MODULE_H
#define WARPLOG_STORE_PACKED_MODULE_H

#include <sqlite3.h>

#define PACKED_MODULE "warplog_packed"

/* Returns an SQLite code. */
int packed_register(sqlite3 *database);

#endif
