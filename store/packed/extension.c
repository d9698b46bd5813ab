/* The loadable extension, with which any SQLite client reads a packed trace. */
#include "store/packed/module.h"
#include "store/packed/sqlite_api.h"

SQLITE_EXTENSION_INIT1

/* The name that SQLite tries first, whatever the file is called. */
__attribute__((visibility("default"))) int
sqlite3_extension_init(sqlite3 *database, char **message, const sqlite3_api_routines *routines);

int sqlite3_extension_init(sqlite3 *database, char **message,
                           const sqlite3_api_routines *routines) {
    SQLITE_EXTENSION_INIT2(routines)
    if (sqlite3_libversion_number() < 3031000) {
        *message = sqlite3_mprintf("reading packed traces takes SQLite 3.31 or later");
        return SQLITE_ERROR;
    }
    return packed_register(database);
}
