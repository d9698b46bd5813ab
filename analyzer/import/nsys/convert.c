/* A .nsys-rep is in a private format that only `nsys` reads. */
#include "analyzer/import/nsys/reader.h"

#include "base/clock.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int start_export(char *report, char *output, const char *log, pid_t *child) {
    char *arguments[] = {"nsys", "export", "--type", "sqlite", "--output", output, report, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool ready =
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600) ==
            0 &&
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0;
    int code = ready ? posix_spawnp(child, "nsys", &actions, NULL, arguments, environ) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool await_export(pid_t child, int *status, import_job *job, failure *error) {
    while (waitpid(child, status, WNOHANG) == 0) {
        if (!import_progress(job, 0, error)) {
            kill(child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
        sleep_ns(5 * MILLISECOND);
    }
    return import_progress(job, 0, error);
}

/* Gives the end of what nsys printed, less its progress bars, on one line. */
static bool fail_export(const char *shown, const char *log, failure *error) {
    char tail[512] = "";
    FILE *file = fopen(log, "re");
    if (file != NULL) {
        (void)fseek(file, 1 - (long)sizeof tail, SEEK_END);
        tail[fread(tail, 1, sizeof tail - 1, file)] = '\0';
        (void)fclose(file);
    }
    const char *after_bars = strrchr(tail, '\r');
    const char *words = after_bars ? after_bars + 1 : tail;
    for (char *at = tail; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ') {
            *at = ' ';
        }
    }
    words += strspn(words, " ");
    return fail(error, "nsys could not export %s: %s", shown, *words ? words : "it gave no reason");
}

static bool fail_without_nsys(const char *shown, failure *error) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (const char *at = shown; *at != '\0'; at++) {
        sqlite3_str_appendf(text, *at == '\'' ? "'\\''" : "%c", *at);
    }
    char *quoted = sqlite3_str_finish(text);
    failure_set(error, 0,
                "%s is an Nsight Systems report, and nsys is not on the PATH to convert it. Where "
                "nsys is installed, run: nsys export --type sqlite '%s'",
                shown, quoted ? quoted : shown);
    sqlite3_free(quoted);
    return false;
}

bool nsys_convert(const char *path, const char *shown, const scratch_folder *scratch,
                  char export[PATH_MAX], import_job *job, failure *error) {
    /* Through a link, nsys sees the ending that it insists on and has no reason to write beside the
     * user's file. */
    char target[PATH_MAX];
    char report[PATH_MAX];
    char log[PATH_MAX];
    if (!path_format(report, error, "%s/report.nsys-rep", scratch->path) ||
        !path_format(log, error, "%s/nsys.log", scratch->path) ||
        !path_format(export, error, "%s/export.sqlite", scratch->path)) {
        return false;
    }
    if (realpath(path, target) == NULL || symlink(target, report) != 0) {
        return fail_errno(error, errno, "cannot prepare %s for nsys", shown);
    }
    pid_t child = 0;
    int code = start_export(report, export, log, &child);
    if (code != 0) {
        return code == ENOENT ? fail_without_nsys(shown, error)
                              : fail_errno(error, code, "cannot run nsys to convert %s", shown);
    }
    int status = 0;
    return await_export(child, &status, job, error) &&
           ((status == 0 && access(export, R_OK) == 0) || fail_export(shown, log, error));
}
