#include "analyzer/import/foreign_database.h"

#include "store/database.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool has_content(const char *path, const char *suffix) {
    char companion[PATH_MAX + 16];
    struct stat file;
    (void)snprintf(companion, sizeof companion, "%s%s", path, suffix);
    return stat(companion, &file) == 0 && file.st_size > 0;
}

sqlite3 *foreign_database_open(const char *path, failure *error) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved) == NULL) {
        failure_set(error, errno, "cannot open %s", path);
        return NULL;
    }
    /* An immutable connection makes no -wal or -shm file, but would miss what a journal holds. */
    if (has_content(resolved, "-wal") || has_content(resolved, "-journal")) {
        return database_connect(path, SQLITE_OPEN_READONLY, error);
    }
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "file://");
    for (const char *at = resolved; *at != '\0'; at++) {
        sqlite3_str_appendf(text, *at == '/' ? "%c" : "%%%02X", (unsigned char)*at);
    }
    sqlite3_str_appendall(text, "?immutable=1");
    char *uri = sqlite3_str_finish(text);
    sqlite3 *database = NULL;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (uri != NULL && sqlite3_open_v2(uri, &database, flags, NULL) == SQLITE_OK) {
        sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    } else {
        failure_set(error, 0, "cannot open %s: %s", path, sqlite3_errmsg(database));
        sqlite3_close(database);
        database = NULL;
    }
    sqlite3_free(uri);
    return database;
}

int64_t foreign_database_integer(sqlite3 *database, const char *sql, int64_t otherwise) {
    sqlite3_stmt *select = NULL;
    bool found =
        database != NULL && sqlite3_prepare_v2(database, sql, -1, &select, NULL) == SQLITE_OK &&
        sqlite3_step(select) == SQLITE_ROW && sqlite3_column_type(select, 0) != SQLITE_NULL;
    int64_t value = found ? sqlite3_column_int64(select, 0) : otherwise;
    sqlite3_finalize(select);
    return value;
}
