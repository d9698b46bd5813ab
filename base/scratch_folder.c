#include "base/scratch_folder.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a session of its own, so that Ctrl-C and a kill of the process group spare it. Without a
 * sweeper the folder still works, and only a kill leaves it behind. */
static void start_sweeper(scratch_folder *folder) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return;
    }
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    char *arguments[] = {"sh", "-c", "read line; rm -rf -- \"$0\"", folder->path, NULL};
    char *environment[] = {"PATH=/usr/bin:/bin", NULL};
    if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) == 0 &&
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID) == 0 &&
        posix_spawn(&folder->sweeper, "/bin/sh", &actions, &attributes, arguments, environment) ==
            0) {
        folder->lifeline = ends[1];
    } else {
        folder->sweeper = 0;
        close(ends[1]);
    }
    close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

bool scratch_folder_create(scratch_folder *folder, failure *error) {
    *folder = (scratch_folder){0};
    const char *parent = getenv("TMPDIR");
    if (parent == NULL || parent[0] == '\0') {
        parent = "/tmp";
    }
    bool created = path_format(folder->path, error, "%s/warplog-XXXXXX", parent) &&
                   (mkdtemp(folder->path) != NULL ||
                    fail_errno(error, errno, "cannot make a temporary folder in %s", parent));
    if (created) {
        start_sweeper(folder);
    } else {
        folder->path[0] = '\0';
    }
    return created;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    (void)remove(path);
    return 0;
}

void scratch_folder_remove(scratch_folder *folder) {
    if (folder->path[0] != '\0') {
        nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    if (folder->sweeper > 0) {
        kill(folder->sweeper, SIGKILL);
        waitpid(folder->sweeper, NULL, 0);
        close(folder->lifeline);
    }
    *folder = (scratch_folder){0};
}
