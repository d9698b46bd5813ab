#include "recorder/collector/writer_link.h"

#include "base/path.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_link(const char *trace_path, char link[PATH_MAX]) {
    struct stat file;
    return path_beside(link, trace_path, "-writer") && lstat(link, &file) == 0 &&
           S_ISLNK(file.st_mode);
}

bool writer_link_make(const char *trace_path, const char *spool, failure *error) {
    char link[PATH_MAX];
    if (find_link(trace_path, link)) {
        unlink(link);
    }
    return symlink(spool, link) == 0 || fail_errno(error, errno, "cannot write %s", link);
}

bool writer_link_check(const char *trace_path, failure *error) {
    char link[PATH_MAX];
    return !find_link(trace_path, link) || spool_collector_is_gone(link) ||
           fail(error,
                "%s may still be recording, and its file system has no locks; wait, or remove %s "
                "if the recording has ended",
                trace_path, link);
}

void writer_link_remove(const char *trace_path) {
    char link[PATH_MAX];
    if (find_link(trace_path, link)) {
        unlink(link);
    }
}
