#include "base/output_file.h"

#include "base/clock.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_exists(const char *path, failure *error) {
    failure_set(error, 0, "%s already exists; use --force to replace it", path);
    error->code = EEXIST;
    return false;
}

bool output_file_begin(output_file *file, const char *path, bool overwrite, failure *error) {
    *file = (output_file){.overwrite = overwrite};
    struct stat existing;
    if (lstat(path, &existing) == 0) {
        if (!S_ISREG(existing.st_mode) && !S_ISLNK(existing.st_mode)) {
            return fail(error, "cannot write %s: it is not a regular file", path);
        }
        if (!overwrite) {
            return fail_exists(path, error);
        }
    }
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX];
    if (!path_format(file->path, error, "%s", path) ||
        !path_format(temporary, error, "%.*s.warplog-%d-%llx.tmp",
                     slash ? (int)(slash - path) + 1 : 0, path, (int)getpid(),
                     (unsigned long long)clock_ns(CLOCK_REALTIME))) {
        return false;
    }
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return fail_errno(error, errno, "cannot write %s", path);
    }
    close(descriptor);
    memcpy(file->temporary_path, temporary, sizeof temporary);
    return true;
}

bool output_file_publish(output_file *file, failure *error) {
    /* A link, unlike a rename, fails if another writer took the name meanwhile. */
    if (!file->overwrite) {
        if (link(file->temporary_path, file->path) == 0) {
            output_file_discard(file);
            return true;
        }
        if (access(file->path, F_OK) == 0) {
            return fail_exists(file->path, error);
        }
    }
    if (rename(file->temporary_path, file->path) != 0) {
        return fail_errno(error, errno, "cannot write %s", file->path);
    }
    file->temporary_path[0] = '\0';
    return true;
}

void output_file_discard(output_file *file) {
    if (file->temporary_path[0] != '\0') {
        unlink(file->temporary_path);
        file->temporary_path[0] = '\0';
    }
}
