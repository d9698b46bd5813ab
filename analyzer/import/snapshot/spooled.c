#include "analyzer/import/snapshot/spooled.h"

#include "analyzer/import/snapshot/snapshot.h"
#include "recorder/spool/sync.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static bool read_bytes(void *file, void *buffer, size_t capacity, size_t *length, failure *error) {
    ssize_t got = read(*(int *)file, buffer, capacity);
    *length = got > 0 ? (size_t)got : 0;
    return got >= 0 || fail_errno(error, errno, "cannot read a snapshot");
}

/* Of the processes with that pid, the last. Python need not have loaded the library. */
static int64_t find_process(store *trace, int64_t pid) {
    int64_t process =
        store_value(trace, "SELECT max(id) FROM process_rows WHERE pid = %lld", (long long)pid);
    process_row row = PROCESS_ROW_EMPTY;
    row.pid = pid;
    return process == CELL_NULL ? store_add_process(trace, &row) : process;
}

static int64_t meta_value(store *trace, const char *key) {
    return store_value(trace, "SELECT value FROM meta WHERE key = %Q", key);
}

/* A recovered trace ends at its last event, which may be one of these. */
static void extend_trace(store *trace, const snapshot *taken, int64_t origin_unix_ns) {
    int64_t last_ns = 0;
    if (!__builtin_sub_overflow(taken->last_unix_ns, origin_unix_ns, &last_ns) &&
        last_ns > meta_value(trace, "end_ns")) {
        store_set_meta_integer(trace, "end_ns", last_ns);
    }
}

static bool merge_contents(store *trace, const char *name, int file, snapshot_placement *place,
                           failure *error) {
    if (strstr(name, "error") != NULL) {
        char message[512];
        size_t length = 0;
        return read_bytes(&file, message, sizeof message, &length, error) &&
               fail(error, "%.*s", (int)length, message);
    }
    if (place->sequences->count > 0) {
        store_problem(trace, "restarts of PyTorch's history", place->process,
                      "it overflowed between two snapshots; WARPLOG_TORCH_ENTRIES makes it longer",
                      1);
    }
    snapshot taken = {0};
    bool done = snapshot_read(&taken, name, read_bytes, &file, error) &&
                snapshot_write(&taken, trace, place, error);
    if (done) {
        extend_trace(trace, &taken, place->origin_unix_ns);
    }
    snapshot_free(&taken);
    return done;
}

static bool merge_file(store *trace, const char *spool, const char *name, snapshot_placement *place,
                       failure *error) {
    int64_t process = find_process(trace, strtoll(name, NULL, 10));
    if (process != place->process) {
        map_free(place->sequences);
        place->process = process;
    }
    int file = spool_open_file(spool, 0, name, O_RDONLY);
    if (file < 0) {
        return fail_errno(error, errno, "cannot read %s/%s", spool, name);
    }
    bool merged = merge_contents(trace, name, file, place, error);
    close(file);
    if (!merged && error->code == 0) {
        store_problem(trace, PROBLEM_NO_TORCH_MEMORY, process, error->message, 1);
    }
    return merged || error->code == 0;
}

static int is_from_hook(const struct dirent *entry) {
    return fnmatch("[0-9]*.torch", entry->d_name, 0) == 0 ||
           fnmatch("[0-9]*.torch-error", entry->d_name, 0) == 0;
}

static bool merge_all(store *trace, const char *spool, bool are_expected, failure *error) {
    struct dirent **entries = NULL;
    int count = scandir(spool, &entries, is_from_hook, versionsort);
    bool merged =
        count >= 0 || errno == ENOENT || fail_errno(error, errno, "cannot read %s", spool);
    map sequences = {0};
    snapshot_placement place = {CELL_NULL, meta_value(trace, "origin_unix_ns"), &sequences};
    for (int index = 0; index < count; index++) {
        merged = merged && merge_file(trace, spool, entries[index]->d_name, &place, error);
        free(entries[index]);
    }
    if (count <= 0 && are_expected) {
        store_problem(trace, PROBLEM_NO_TORCH_MEMORY, CELL_NULL,
                      "PyTorch never started CUDA, was killed, or ran in a Python that ignores "
                      "PYTHONPATH",
                      1);
    }
    free(entries);
    map_free(&sequences);
    return merged;
}

bool merge_any_snapshots(store *trace, const char *spool, failure *error) {
    return merge_all(trace, spool, false, error);
}

bool merge_expected_snapshots(store *trace, const char *spool, failure *error) {
    return merge_all(trace, spool, true, error);
}
