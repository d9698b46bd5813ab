/* A trace file from creation to its last commit. */
#include "store/writer.h"

#include "base/file_lock.h"
#include "base/path.h"
#include "store/database.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READER_PATIENCE_MS = 250
};

static bool is_in_place(const store *trace) {
    return trace->file.temporary_path[0] == '\0';
}

static void disconnect(store *trace) {
    for (int table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(trace->batches[table].insert);
        trace->batches[table].insert = NULL;
    }
    sqlite3_finalize(trace->insert_name);
    sqlite3_finalize(trace->insert_body);
    sqlite3_finalize(trace->insert_chunk);
    trace->insert_name = trace->insert_body = trace->insert_chunk = NULL;
    sqlite3_close(trace->database);
    trace->database = NULL;
    if (trace->wal_file >= 0) {
        close(trace->wal_file);
        trace->wal_file = -1;
    }
}

static bool create_schema(store *trace) {
    /* Nobody sees the temporary file, so it needs no journal. */
    writer_execute(trace, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                          "PRAGMA synchronous = OFF; BEGIN");
    for (const embedded_file *file = schema_files; file->name != NULL; file++) {
        if (strcmp(file->name, PACKED_SCHEMA_FILE) != 0) {
            writer_execute(trace, file->text);
        }
    }
    store_set_meta(trace, "state", "recording");
    return !trace->failed;
}

static store *new_store(failure *error) {
    store *trace = calloc(1, sizeof *trace);
    if (trace == NULL) {
        (void)fail_memory(error);
        return NULL;
    }
    trace->lock_file = trace->wal_file = -1;
    return trace;
}

static bool is_replaceable(const char *path, failure *error) {
    return !database_has_writer(path) ||
           fail_errno(error, EBUSY, "%s is being recorded by another process", path);
}

static bool take_writer_lock(store *trace, const char *path, failure *error) {
    trace->lock_file = open(path, O_RDWR | O_CLOEXEC);
    return (trace->lock_file >= 0 && (file_lock(trace->lock_file, WRITER_LOCK_BYTE, F_WRLCK) ||
                                      errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP)) ||
           fail_errno(error, errno, "cannot write %s", trace->file.path);
}

store *store_create(const char *path, bool overwrite, failure *error) {
    store *trace = new_store(error);
    if (trace == NULL) {
        return NULL;
    }
    if (is_replaceable(path, error) && output_file_begin(&trace->file, path, overwrite, error)) {
        trace->database =
            database_connect(trace->file.temporary_path, SQLITE_OPEN_READWRITE, error);
    }
    if (trace->database != NULL && batches_register(trace) && create_schema(trace)) {
        return trace;
    }
    store_check(trace, error);
    store_close(trace);
    return NULL;
}

static bool publish(store *trace, failure *error) {
    disconnect(trace);
    if (trace->file.overwrite && !is_replaceable(trace->file.path, error)) {
        return false;
    }
    /* SQLite would apply an older file's journal to the new one. The journal is looked for first,
     * so that one of a rival who has just taken the name is left alone. */
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char companion[PATH_MAX];
        if (path_beside(companion, trace->file.path, suffixes[i]) && access(companion, F_OK) == 0 &&
            (trace->file.overwrite || access(trace->file.path, F_OK) != 0)) {
            unlink(companion);
        }
    }
    return output_file_publish(&trace->file, error);
}

static const char *wal_path(const store *trace) {
    return sqlite3_filename_wal(sqlite3_db_filename(trace->database, "main"));
}

static bool connect_in_place(store *trace, failure *error) {
    trace->database = database_open_trace(trace->file.path, true, error);
    if (trace->database == NULL) {
        return false;
    }
    trace->is_packed = database_is_packed(trace->database);
    if (batches_register(trace)) {
        writer_execute(trace, "PRAGMA synchronous = NORMAL");
    }
    /* SQLite holds no lock on this file that closing it could drop. */
    trace->wal_file = open(wal_path(trace), O_RDONLY | O_CLOEXEC);
    return store_check(trace, error);
}

bool store_has_locks(const store *trace) {
    return database_has_locks(trace->database);
}

void store_on_busy(store *trace, int (*handler)(void *context, int tries), void *context) {
    sqlite3_busy_handler(trace->database, handler, context);
}

bool store_go_live(store *trace, failure *error) {
    if (store_commit(trace, error) && !path_is_on_network(trace->file.path)) {
        writer_execute(trace, "PRAGMA journal_mode = WAL");
    }
    return store_check(trace, error) &&
           take_writer_lock(trace, trace->file.temporary_path, error) && publish(trace, error) &&
           connect_in_place(trace, error);
}

store *store_resume(const char *path, failure *error) {
    store *trace = new_store(error);
    if (trace == NULL) {
        return NULL;
    }
    if (path_format(trace->file.path, error, "%s", path) && take_writer_lock(trace, path, error) &&
        connect_in_place(trace, error) && lookups_load(trace)) {
        return trace;
    }
    store_check(trace, error);
    store_close(trace);
    return NULL;
}

static bool wal_has_moved(const store *trace) {
    struct stat own;
    struct stat named;
    return fstat(trace->wal_file, &own) == 0 &&
           (stat(wal_path(trace), &named) != 0 || named.st_ino != own.st_ino);
}

bool store_finish(store *trace, failure *error) {
    store_set_meta(trace, "state", "finished");
    writer_execute(trace, "DELETE FROM writer_state");
    if (!store_commit(trace, error)) {
        return false;
    }
    if (!is_in_place(trace)) {
        return publish(trace, error);
    }
    if (wal_has_moved(trace)) {
        /* Leaving WAL mode removes the log by its name, which another recording may have now. */
        database_checkpoint(trace->database, READER_PATIENCE_MS);
    } else {
        database_leave_wal(trace->database, READER_PATIENCE_MS);
    }
    return true;
}

void store_close(store *trace) {
    if (trace == NULL) {
        return;
    }
    disconnect(trace);
    output_file_discard(&trace->file);
    if (trace->lock_file >= 0) {
        close(trace->lock_file);
    }
    for (int table = 0; table < TABLE_COUNT; table++) {
        free(trace->batches[table].columns);
    }
    chunks_free(trace);
    dictionary_free(&trace->names);
    dictionary_free(&trace->tracks);
    dictionary_free(&trace->shapes);
    dictionary_free(&trace->arenas);
    dictionary_free(&trace->problems);
    array_free(&trace->problem_counts);
    map_free(&trace->processes);
    free(trace);
}
