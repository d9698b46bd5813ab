/* Opens a trace file as a SQLite connection. */
#ifndef WARPLOG_STORE_DATABASE_H
#define WARPLOG_STORE_DATABASE_H

#include "base/failure.h"

#include <sqlite3.h>
#include <stddef.h>

/* Opens any SQLite file by its plain path, with the settings that every connection here shares. */
sqlite3 *database_connect(const char *path, int flags, failure *error);

/* False where the file system has none. The connection then works without. */
bool database_has_locks(sqlite3 *database);

/* Opens a trace read-only or read-write. The error tells a missing, empty, foreign, damaged and
 * newer file apart. */
sqlite3 *database_open_trace(const char *path, bool writable, failure *error);

/* Copies a value of the `meta` table as text. Returns false if there is none or it does not fit. */
bool database_meta(sqlite3 *database, const char *key, char *text, size_t size);

bool database_is_finished(sqlite3 *database);
bool database_is_packed(sqlite3 *database);

/* A live trace's writer locks this byte, which is beyond any that SQLite uses. */
#define WRITER_LOCK_BYTE ((off_t)1 << 60)

/* Not while this process has the file open in SQLite: closing any descriptor drops its locks. */
bool database_has_writer(const char *path);

/* Moves the write-ahead log into the file, unless a reader needs it for `patience_ms`. */
void database_checkpoint(sqlite3 *database, int patience_ms);
/* Makes a finished trace a single file again, unless a reader stays attached for `patience_ms`. */
void database_leave_wal(sqlite3 *database, int patience_ms);

#endif
