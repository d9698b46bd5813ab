#include "analyzer/import/import.h"

#include "analyzer/import/foreign_database.h"
#include "analyzer/import/importer.h"
#include "base/clock.h"
#include "base/path.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define QUIET_NS (400 * MILLISECOND)
#define REDRAW_NS (100 * MILLISECOND)
#define CLEAR_LINE "\r\033[K"

enum {
    READ_BUFFER_BYTES = 1 << 17
};

struct import_job {
    const char *path;
    struct stat file;
    gzFile input;
    const importer *kind;
    store *trace;
    bool on_terminal, has_drawn;
    int64_t next_draw_ns;
};

static atomic_bool interrupted;

void import_interrupt(void) {
    atomic_store(&interrupted, true);
}

bool import_progress(import_job *job, double fraction_done, failure *error) {
    if (job->on_terminal && monotonic_ns() >= job->next_draw_ns) {
        job->next_draw_ns = monotonic_ns() + REDRAW_NS;
        job->has_drawn = true;
        (void)fprintf(stderr, CLEAR_LINE "importing %3.0f%%",
                      100 * fmin(fmax(fraction_done, 0), 1));
    }
    if (atomic_load(&interrupted)) {
        return fail(error, "the import of %s was interrupted", job->path);
    }
    return store_check(job->trace, error);
}

static int input_status(import_job *job) {
    int status = Z_OK;
    gzerror(job->input, &status);
    return status;
}

static bool read_input(import_job *job, void *buffer, size_t capacity, size_t *length,
                       failure *error) {
    *length = gzfread(buffer, 1, capacity, job->input);
    int code = errno;
    switch (input_status(job)) {
    case Z_OK:
    case Z_BUF_ERROR:
        return true;
    case Z_ERRNO:
        return fail_errno(error, code, "cannot read %s", job->path);
    case Z_MEM_ERROR:
        return fail_memory(error);
    default:
        return fail(error, "cannot read %s: its gzip data is damaged", job->path);
    }
}

bool import_read(import_job *job, void *buffer, size_t capacity, size_t *length, failure *error) {
    return read_input(job, buffer, capacity, length, error) &&
           import_progress(job, (double)gzoffset(job->input) / (double)job->file.st_size, error);
}

bool import_was_cut_off(import_job *job) {
    return input_status(job) == Z_BUF_ERROR;
}

bool import_is_gzipped(import_job *job) {
    return !gzdirect(job->input);
}

static bool open_input(import_job *job, failure *error) {
    if (!path_check_input(job->path, &job->file, error)) {
        return false;
    }
    job->input = gzopen(job->path, "rbe");
    return job->input != NULL || fail_errno(error, errno, "cannot open %s", job->path);
}

/* Leaves `kind` NULL where no importer knows the content. */
static bool identify(import_job *job, failure *error) {
#define LIST_IMPORTER(name) &name##_importer,
    static const importer *const importers[] = {IMPORTERS(LIST_IMPORTER) NULL};
    unsigned char head[IMPORT_HEAD_BYTES];
    size_t length = 0;
    if (!open_input(job, error)) {
        return false;
    }
    gzbuffer(job->input, READ_BUFFER_BYTES);
    if (!read_input(job, head, sizeof head, &length, error)) {
        return false;
    }
    for (size_t i = 0; importers[i] != NULL && job->kind == NULL; i++) {
        if (importers[i]->recognises(job->path, head, length)) {
            job->kind = importers[i];
        }
    }
    return gzrewind(job->input) == 0 || fail_errno(error, errno, "cannot read %s", job->path);
}

static void end_job(import_job *job) {
    if (job->has_drawn) {
        (void)fputs(CLEAR_LINE, stderr);
    }
    store_close(job->trace);
    gzclose(job->input);
}

/* Asks through SQLite: closing any other descriptor of a trace would drop the locks that this
 * process holds on it. */
static bool is_trace(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    failure ignored;
    sqlite3 *database = foreign_database_open(path, &ignored);
    int64_t application = foreign_database_integer(database, "PRAGMA application_id", 0);
    sqlite3_close(database);
    return application == SCHEMA_APPLICATION_ID;
}

bool import_recognises(const char *path) {
    if (is_trace(path)) {
        return false;
    }
    import_job job = {.path = path};
    failure error;
    /* Damaged gzip is never a trace, and import_file has the better words for it. */
    bool recognised = identify(&job, &error) ? job.kind != NULL : job.input != NULL;
    end_job(&job);
    return recognised;
}

static bool find_importer(import_job *job, failure *error) {
    return identify(job, error) &&
           (job->kind != NULL ||
            fail(error,
                 is_trace(job->path) ? "%s is already a warplog trace"
                                     : "%s is not an Nsight Systems report or SQLite export, a "
                                       "Chrome or PyTorch JSON trace, or a PyTorch memory snapshot",
                 job->path));
}

static bool check_distinct(const import_job *job, const char *output, failure *error) {
    return !path_is_same_file(output, job->path) ||
           fail(error, "cannot write %s: it is the file being imported", output);
}

bool import_file(const char *path, const char *output, import_options options, failure *error) {
    import_job job = {.path = path,
                      .on_terminal = isatty(STDERR_FILENO),
                      .next_draw_ns = monotonic_ns() + QUIET_NS};
    if (find_importer(&job, error) && check_distinct(&job, output, error)) {
        job.trace = store_create(output, options.overwrite, error);
    }
    bool done = false;
    if (job.trace != NULL) {
        if (options.packed) {
            store_use_packed_layout(job.trace);
        }
        store_set_meta(job.trace, "source", job.kind->source);
        done = job.kind->read(path, job.trace, &job, error) && import_progress(&job, 1, error) &&
               store_finish(job.trace, error);
    }
    end_job(&job);
    return done;
}

bool import_into(const char *path, store *trace, failure *error) {
    import_job job = {.path = path, .trace = trace};
    bool done = find_importer(&job, error) && job.kind->read(path, trace, &job, error);
    job.trace = NULL;
    end_job(&job);
    return done;
}
