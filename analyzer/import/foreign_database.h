/* Opens another tool's SQLite file without writing to it or beside it. */
#ifndef WARPLOG_ANALYZER_IMPORT_FOREIGN_DATABASE_H
#define WARPLOG_ANALYZER_IMPORT_FOREIGN_DATABASE_H

#include "base/failure.h"

#include <sqlite3.h>
#include <stdint.h>

sqlite3 *foreign_database_open(const char *path, failure *error);

/* The first value of the first row, or `otherwise` where there is none, the query fails or
 * `database` is NULL. */
int64_t foreign_database_integer(sqlite3 *database, const char *sql, int64_t otherwise);

#endif
