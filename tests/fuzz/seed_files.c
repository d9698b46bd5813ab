#include "tests/fuzz/fuzz.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

void fuzz_seed_files(fuzz_seed_sink *add, const char *pattern) {
    static char bytes[1 << 16];
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_DIR "/%s", pattern);
    glob_t found;
    require(glob(path, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rbe");
        require(file != NULL);
        add(bytes, fread(bytes, 1, sizeof bytes, file));
        fclose(file);
    }
    globfree(&found);
}
