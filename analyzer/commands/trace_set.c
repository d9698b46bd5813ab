#include "analyzer/commands/trace_set.h"

#include "base/path.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

static bool add_file(trace_set *paths, const char *path, failure *error) {
    char *copy = strdup(path);
    if (copy != NULL && array_push(paths, copy)) {
        return true;
    }
    free(copy);
    return fail_memory(error);
}

static int is_trace(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           fnmatch("*-@(wal|shm|journal|writer|spool)", entry->d_name, FNM_EXTMATCH) != 0;
}

bool trace_set_add(trace_set *paths, const char *path, failure *error) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_trace, versionsort);
    if (count < 0) {
        return add_file(paths, path, error); /* opening it tells what is wrong */
    }
    bool done = count > 0 || fail(error, "the folder %s holds no trace", path);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX];
        done = done && path_format(file, error, "%s/%s", path, entries[i]->d_name) &&
               add_file(paths, file, error);
        free(entries[i]);
    }
    free(entries);
    return done;
}

void trace_set_free(trace_set *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        free(paths->items[i]);
    }
    array_free(paths);
}
