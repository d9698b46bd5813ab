#include "analyzer/commands/torch_memory.h"

#include "analyzer/import/snapshot/snapshot.h"
#include "base/path.h"
#include "recorder/collector/program.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool torch_memory_prepare(bool wants_native_frames, failure *error) {
    char library[PATH_MAX];
    char relative[PATH_MAX];
    char folder[PATH_MAX];
    if (!program_find_library(library, error)) {
        return false;
    }
    *strrchr(library, '/') = '\0';
    if (!path_format(relative, error, "%s/../share/warplog/python", library) ||
        !(realpath(relative, folder) || fail_errno(error, errno, "cannot find %s", relative))) {
        return false;
    }
    const char *others = getenv("PYTHONPATH");
    char *path = NULL;
    if (asprintf(&path, "%s%s%s", folder, others && *others ? ":" : "", others ? others : "") < 0) {
        return fail_memory(error);
    }
    bool done = setenv("PYTHONPATH", path, 1) == 0 &&
                setenv("WARPLOG_TORCH_STACKS", wants_native_frames ? "all" : "python", 1) == 0;
    free(path);
    return done || fail_memory(error);
}

static bool read_bytes(void *file, void *buffer, size_t capacity, size_t *length, failure *error) {
    *length = fread(buffer, 1, capacity, file);
    return !ferror(file) || fail_errno(error, errno, "cannot read a snapshot");
}

/* Of the processes with that pid, the last. Python need not have loaded the library. */
static int64_t find_process(store *trace, int64_t pid) {
    int64_t process =
        store_value(trace, "SELECT max(id) FROM process_rows WHERE pid = %lld", (long long)pid);
    process_row row = PROCESS_ROW_EMPTY;
    row.pid = pid;
    return process == CELL_NULL ? store_add_process(trace, &row) : process;
}

static bool merge_file(store *trace, const char *name, FILE *file, snapshot_placement *place,
                       failure *error) {
    if (strstr(name, "error") != NULL) {
        char message[512] = "";
        message[fread(message, 1, sizeof message - 1, file)] = '\0';
        return fail(error, "%s", message);
    }
    if (place->sequences->count > 0) {
        store_problem(trace, "restarts of PyTorch's history", place->process,
                      "it overflowed between two snapshots; WARPLOG_TORCH_ENTRIES makes it longer",
                      1);
    }
    snapshot taken = {0};
    bool done = snapshot_read(&taken, name, read_bytes, file, error) &&
                snapshot_write(&taken, trace, place, error);
    snapshot_free(&taken);
    return done;
}

static int is_from_hook(const struct dirent *entry) {
    return fnmatch("[0-9]*.torch", entry->d_name, 0) == 0 ||
           fnmatch("[0-9]*.torch-error", entry->d_name, 0) == 0;
}

void torch_memory_merge(store *trace, const char *spool) {
    struct dirent **entries = NULL;
    int count = scandir(spool, &entries, is_from_hook, versionsort);
    map sequences = {0};
    snapshot_placement place = {
        CELL_NULL, store_value(trace, "SELECT value FROM meta WHERE key = 'origin_unix_ns'"),
        &sequences};
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        int64_t process = find_process(trace, strtoll(name, NULL, 10));
        if (process != place.process) {
            map_free(&sequences);
            place.process = process;
        }
        char path[PATH_MAX];
        failure error;
        FILE *file = path_format(path, &error, "%s/%s", spool, name) ? fopen(path, "rbe") : NULL;
        if (!(file ? merge_file(trace, name, file, &place, &error)
                   : fail_errno(&error, errno, "cannot read %s", name))) {
            store_problem(trace, PROBLEM_NO_TORCH_MEMORY, process, error.message, 1);
        }
        if (file != NULL) {
            fclose(file);
        }
        free(entries[index]);
    }
    if (count <= 0) {
        store_problem(trace, PROBLEM_NO_TORCH_MEMORY, CELL_NULL,
                      "PyTorch never started CUDA, was killed, or ran in a Python that ignores "
                      "PYTHONPATH",
                      1);
    }
    free(entries);
    map_free(&sequences);
}
