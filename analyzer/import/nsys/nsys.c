/* The importer of Nsight Systems' SQLite exports, and of its reports by way of an export. */
#include "analyzer/import/foreign_database.h"
#include "analyzer/import/nsys/reader.h"
#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char sqlite_magic[] = "SQLite format 3";
static const char report_magic[] = "NVIDIA Tegra Profiler Report";

static bool begins_with(const unsigned char *head, size_t length, const char *magic) {
    return length >= strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

/* A database that is gzipped or damaged gets the benefit of the doubt. */
static bool may_be_export(const char *path) {
    failure ignored;
    sqlite3 *database = foreign_database_open(path, &ignored);
    bool possible = foreign_database_integer(
        database, "SELECT count(*) FROM sqlite_master WHERE name = 'StringIds'", 1);
    sqlite3_close(database);
    return possible;
}

static bool recognise_export(const char *path, const unsigned char *head, size_t length) {
    /* Nsight Systems sets no application id, and a trace of ours has one. */
    enum {
        APPLICATION_ID_AT = 68
    };
    return begins_with(head, length, sqlite_magic) && length >= APPLICATION_ID_AT + 4 &&
           memcmp(head + APPLICATION_ID_AT, "\0\0\0", 4) == 0 && may_be_export(path);
}

static bool recognise_report(const char *path, const unsigned char *head, size_t length) {
    (void)path;
    return begins_with(head, length, report_magic);
}

static void count_losses(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    store_problem(reader->trace, "dropped events", CELL_NULL, "by Nsight Systems",
                  nsys_integer(row, 0));
}

static bool read_database(const char *path, const char *shown, store *trace, import_job *job,
                          failure *error) {
    nsys_reader reader = {.path = shown, .trace = trace, .job = job, .error = error};
    bool done = (may_be_export(path) ||
                 fail(error, "%s is a SQLite database, but not from Nsight Systems", shown)) &&
                nsys_open(&reader, path) && nsys_read_devices(&reader) && nsys_read_cuda(&reader) &&
                nsys_read_nvtx(&reader) && nsys_read_memory(&reader) &&
                nsys_read_metrics(&reader) && nsys_read_processes(&reader) &&
                nsys_each_row(&reader, "losses.sql", count_losses, NULL);
    if (reader.origin_unix_ns > 0) {
        store_set_meta_integer(trace, "origin_unix_ns", reader.origin_unix_ns);
    }
    store_set_meta_integer(trace, "end_ns", reader.last_ns);
    nsys_close(&reader);
    return done;
}

static bool gunzip(const char *shown, const char *output, import_job *job, failure *error) {
    FILE *file = fopen(output, "wbe");
    if (file == NULL) {
        return fail_errno(error, errno, "cannot write %s", output);
    }
    char buffer[1 << 16];
    size_t length = 1;
    bool sound = true;
    while (sound && length > 0) {
        sound = import_read(job, buffer, sizeof buffer, &length, error) &&
                (fwrite(buffer, 1, length, file) == length ||
                 fail_errno(error, errno, "cannot write %s", output));
    }
    if (fclose(file) != 0 && sound) {
        return fail_errno(error, errno, "cannot write %s", output);
    }
    return sound &&
           (!import_was_cut_off(job) || fail(error, "cannot read %s: it is cut off", shown));
}

static bool read_through_scratch(const char *path, bool is_report, store *trace, import_job *job,
                                 failure *error) {
    scratch_folder scratch;
    char unzipped[PATH_MAX];
    char export[PATH_MAX];
    const char *plain = import_is_gzipped(job) ? unzipped : path;
    bool done = scratch_folder_create(&scratch, error) &&
                path_format(unzipped, error, "%s/unzipped", scratch.path) &&
                (plain == path || gunzip(path, unzipped, job, error)) &&
                (!is_report || nsys_convert(plain, path, &scratch, export, job, error)) &&
                read_database(is_report ? export : plain, path, trace, job, error);
    scratch_folder_remove(&scratch);
    return done;
}

static bool read_export(const char *path, store *trace, import_job *job, failure *error) {
    return import_is_gzipped(job) ? read_through_scratch(path, false, trace, job, error)
                                  : read_database(path, path, trace, job, error);
}

static bool read_report(const char *path, store *trace, import_job *job, failure *error) {
    return read_through_scratch(path, true, trace, job, error);
}

const importer nsys_export_importer = {"nsys", recognise_export, read_export};
const importer nsys_report_importer = {"nsys", recognise_report, read_report};
