#include "tests/support/layouts.h"

#include "store/convert.h"
#include "store/database.h"
#include "tests/support/support.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each twin's path is this folder, a slash, and then the original's path. */
static const char *twin_folder(void) {
    return format_text("%s/twins/for", scratch_path());
}

/* Whether the twin must be made, since there is none of the file as it is now. */
static bool is_stale(const char *path, const char *twin) {
    const char *stamp = "";
    for (int wal = 0; wal <= 1; wal++) {
        struct stat file = {0};
        (void)stat(format_text("%s%s", path, wal ? "-wal" : ""), &file);
        stamp = format_text("%s %ld %ld %ld.%ld", stamp, (long)file.st_ino, (long)file.st_size,
                            (long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    }
    const char *note = format_text("%s.stamp", twin);
    if (access(note, F_OK) == 0 && strcmp(read_file(note), stamp) == 0) {
        return false;
    }
    for (const char *slash = twin; (slash = strchr(slash + 1, '/')) != NULL;) {
        (void)mkdir(format_text("%.*s", (int)(slash - twin), twin), 0777);
    }
    write_file(note, stamp);
    return true;
}

const char *twin_of_trace(const char *path) {
    failure error;
    sqlite3 *database = database_open_trace(path, false, &error);
    bool is_finished = database != NULL && database_is_finished(database);
    conversion how = {.packed = is_finished && !database_is_packed(database), .overwrite = true};
    sqlite3_close(database);
    if (!is_finished) {
        return NULL;
    }
    const char *twin = format_text("%s/%s", twin_folder(), path);
    /* A file's times are too coarse to show a change just after it was written. */
    struct stat file;
    bool is_small = stat(path, &file) == 0 && file.st_size < 1000000;
    if ((is_stale(path, twin) || is_small) && !store_convert(path, twin, how, &error)) {
        fail_msg("no twin in the other layout (see one_layout_only): %s", error.message);
    }
    return twin;
}

/* A report reads such a file through a packed trace, so its twin is rows. */
static const char *twin_of_foreign_file(const char *path) {
    bool is_foreign =
        fnmatch("*.@(json|gz|sqlite|pickle)", path, FNM_EXTMATCH) == 0 && access(path, R_OK) == 0;
    const char *twin = format_text("%s/%s", twin_folder(), path);
    if (is_foreign && is_stale(path, twin)) {
        run_ok("warplog import '%s' -o '%s' --force", path, twin);
    }
    return is_foreign ? twin : NULL;
}

const char *twin_arguments(const char *arguments) {
    const char *result = "";
    bool any = false;
    while (*arguments != '\0') {
        int gap = (int)strspn(arguments, " '\"");
        int length = (int)strcspn(arguments + gap, " '\"");
        const char *word = format_text("%.*s", length, arguments + gap);
        const char *twin = twin_of_trace(word);
        twin = twin ? twin : twin_of_foreign_file(word);
        result = format_text("%s%.*s%s", result, gap, arguments, twin ? twin : word);
        any |= twin != NULL;
        arguments += gap + length;
    }
    return any ? result : NULL;
}

const char *without_twin_paths(const char *text) {
    const char *prefix = format_text("%s/", twin_folder());
    char *plain = (char *)format_text("%s", text);
    char *end = plain;
    for (const char *found = NULL; (found = strstr(text, prefix)) != NULL;) {
        end = mempcpy(end, text, (size_t)(found - text));
        text = found + strlen(prefix);
    }
    memcpy(end, text, strlen(text) + 1);
    return plain;
}
