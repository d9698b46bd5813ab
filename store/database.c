#include "store/database.h"

#include "base/clock.h"
#include "base/file_lock.h"
#include "base/path.h"
#include "schema/tables.h"
#include "store/packed/module.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WITHOUT_LOCKS "unix-none"

enum {
    BUSY_TIMEOUT_MS = 10000
};

/* As on Lustre mounted without `flock`, or NFS with no lock daemon. */
static bool refuses_locks(sqlite3 *database) {
    sqlite3_file *file = NULL;
    int is_reserved = 0;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file->pMethods->xCheckReservedLock(file, &is_reserved) != SQLITE_OK;
}

bool database_has_locks(sqlite3 *database) {
    sqlite3_vfs *system = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_VFS_POINTER, &system);
    return system != sqlite3_vfs_find(WITHOUT_LOCKS);
}

sqlite3 *database_connect(const char *path, int flags, failure *error) {
    /* The prefix keeps SQLite from reading "file:…" or ":memory:" as anything but a file name. */
    char plain[PATH_MAX];
    if (!path_format(plain, error, "%s%s", path[0] == '/' ? "" : "./", path)) {
        return NULL;
    }
    sqlite3 *database = NULL;
    int status = sqlite3_open_v2(plain, &database, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK && refuses_locks(database)) {
        sqlite3_close(database);
        status = sqlite3_open_v2(plain, &database, flags | SQLITE_OPEN_NOMUTEX, WITHOUT_LOCKS);
    }
    if (status != SQLITE_OK || packed_register(database) != SQLITE_OK) {
        failure_set(error, 0, "cannot open %s: %s", path, sqlite3_errmsg(database));
        sqlite3_close(database);
        return NULL;
    }
    sqlite3_busy_timeout(database, BUSY_TIMEOUT_MS);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    return database;
}

static bool check_format(sqlite3 *database, const char *path, failure *error) {
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(
        database, "SELECT * FROM pragma_application_id, pragma_user_version", -1, &statement, NULL);
    if (status == SQLITE_OK) {
        status = sqlite3_step(statement);
    }
    int application = sqlite3_column_int(statement, 0);
    int version = sqlite3_column_int(statement, 1);
    bool usable = false;
    if (status == SQLITE_NOTADB) {
        failure_set(error, 0, "%s is not a warplog trace", path);
    } else if (status != SQLITE_ROW) {
        failure_set(error, 0, "cannot read %s: %s", path, sqlite3_errmsg(database));
    } else if (application != SCHEMA_APPLICATION_ID || version < 1) {
        failure_set(error, 0, "%s is a SQLite database, but not a warplog trace", path);
    } else if (version > SCHEMA_VERSION) {
        failure_set(error, 0,
                    "%s was written by a newer warplog (format %d; this one reads up to %d)", path,
                    version, SCHEMA_VERSION);
    } else {
        usable = true;
    }
    sqlite3_finalize(statement);
    return usable;
}

sqlite3 *database_open_trace(const char *path, bool writable, failure *error) {
    if (!path_check_input(path, &(struct stat){0}, error)) {
        return NULL;
    }
    sqlite3 *database =
        database_connect(path, writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, error);
    if (database != NULL && !check_format(database, path, error)) {
        sqlite3_close(database);
        return NULL;
    }
    return database;
}

bool database_meta(sqlite3 *database, const char *key, char *text, size_t size) {
    sqlite3_stmt *statement = NULL;
    bool found = false;
    if (sqlite3_prepare_v2(database, "SELECT value FROM main.meta WHERE key = ?", -1, &statement,
                           NULL) == SQLITE_OK &&
        sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW) {
        const char *value = (const char *)sqlite3_column_text(statement, 0);
        found = value != NULL && (size_t)snprintf(text, size, "%s", value) < size;
    }
    sqlite3_finalize(statement);
    return found;
}

bool database_is_finished(sqlite3 *database) {
    char state[16];
    return database_meta(database, "state", state, sizeof state) && strcmp(state, "finished") == 0;
}

bool database_is_packed(sqlite3 *database) {
    return sqlite3_table_column_metadata(database, "main", "packed_chunks", NULL, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

bool database_has_writer(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    bool has_writer = file_is_locked_by_another(file, WRITER_LOCK_BYTE);
    close(file);
    return has_writer;
}

void database_checkpoint(sqlite3 *database, int patience_ms) {
    sqlite3_busy_timeout(database, patience_ms);
    sqlite3_exec(database, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
}

void database_leave_wal(sqlite3 *database, int patience_ms) {
    database_checkpoint(database, patience_ms);
    /* The change of mode does not use the busy handler. It rewrites two bytes of a file that the
     * checkpoint has just synced, so it needs no journal or sync of its own. */
    int64_t deadline = monotonic_ns() + patience_ms * MILLISECOND;
    while (sqlite3_exec(database, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY", NULL,
                        NULL, NULL) == SQLITE_BUSY &&
           monotonic_ns() < deadline) {
        sleep_ns(5 * MILLISECOND);
    }
}
