#include "analyzer/commands/torch_memory.h"

#include "base/path.h"
#include "recorder/collector/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
