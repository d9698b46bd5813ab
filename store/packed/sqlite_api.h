/* SQLite for the files that are also compiled into the loadable extension, where every call goes
 * to the SQLite that loaded it. The store is built with SQLITE_CORE, and calls SQLite directly. */
#ifndef WARPLOG_STORE_PACKED_SQLITE_API_H
#define WARPLOG_STORE_PACKED_SQLITE_API_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
