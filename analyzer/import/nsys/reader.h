/* What the parts of the Nsight Systems importer share. Each part runs queries from sql/ on the
 * export and turns their rows into the store's. */
#ifndef WARPLOG_ANALYZER_IMPORT_NSYS_READER_H
#define WARPLOG_ANALYZER_IMPORT_NSYS_READER_H

#include "analyzer/import/importer.h"
#include "base/map.h"
#include "base/scratch_folder.h"

#include <sqlite3.h>

typedef struct {
    const char *path; /* as the user gave it */
    store *trace;
    import_job *job;
    failure *error;
    bool failed; /* `error` is filled in, and no more rows are read */

    sqlite3 *database;
    sqlite3_stmt *find_string, *note_process;
    int64_t rows_read, rows_in_all;
    int64_t origin_unix_ns, last_ns;

    map names;           /* a string's id to a name */
    map processes;       /* a global id without its thread to a process */
    map devices;         /* (pid, CUDA's number) to a device, where they differ */
    map context_devices; /* (process, context) to a device */
    bool reading_gpu_work;
} nsys_reader;

/* ---- reader.c ---- */

bool nsys_open(nsys_reader *reader, const char *export_path);
void nsys_close(nsys_reader *reader);

typedef void nsys_row_handler(nsys_reader *reader, sqlite3_stmt *row, void *state);
/* `query` names a file in sql/. Returns false once the reader has failed. */
bool nsys_each_row(nsys_reader *reader, const char *query, nsys_row_handler *handle, void *state);
/* Returns false. */
bool nsys_fail_sqlite(nsys_reader *reader);
void nsys_fail_memory(nsys_reader *reader);
/* Sets a key of one of the importer's maps. */
void nsys_remember(nsys_reader *reader, map *table, int64_t key, int64_t value);

/* Each gives CELL_NULL for NULL. */
int64_t nsys_integer(sqlite3_stmt *row, int column);
int64_t nsys_text_name(nsys_reader *reader, sqlite3_stmt *row, int column);
int64_t nsys_string_name(nsys_reader *reader, int64_t string_id);
/* CELL_NULL too for a time that is out of all range. */
int64_t nsys_time(nsys_reader *reader, sqlite3_stmt *row, int column);

/* Reads columns 0 and 1. A row with no start, or an end before it, is counted and refused. */
bool nsys_interval(nsys_reader *reader, sqlite3_stmt *row, bool may_be_open, int64_t *start_ns,
                   int64_t *duration_ns);
void nsys_count_unusable(nsys_reader *reader);

/* ---- places.c: processes, threads and devices ---- */

int64_t nsys_process(nsys_reader *reader, int64_t global_id);
/* A track of the kind 'other' on the thread of a global id. */
track_row nsys_thread_track(nsys_reader *reader, int64_t global_id);
/* With CELL_NULL for `global_id`, `number` is a GPU as its metrics know it. */
int64_t nsys_device(const nsys_reader *reader, int64_t global_id, int64_t number);
/* A key for the maps that pair a process or pid with a small number. */
int64_t nsys_pair(int64_t owner, int64_t number);
bool nsys_read_devices(nsys_reader *reader);
/* Comes last, since it describes only the processes that have events. */
bool nsys_read_processes(nsys_reader *reader);

/* ---- The other parts ---- */

bool nsys_read_cuda(nsys_reader *reader);
bool nsys_read_nvtx(nsys_reader *reader);
bool nsys_read_memory(nsys_reader *reader);
bool nsys_read_metrics(nsys_reader *reader);

/* Has `nsys` export the report at `path`, which the user knows as `shown`, into `scratch`, and
 * fills in the path of the `export`. */
bool nsys_convert(const char *path, const char *shown, const scratch_folder *scratch,
                  char export[PATH_MAX], import_job *job, failure *error);

#endif
