#include "recorder/collector/program.h"

#include "base/path.h"
#include "recorder/spool/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"

static bool is_executable(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) {
        return false;
    }
    errno = S_ISDIR(file.st_mode) ? EISDIR : EACCES;
    return S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* exec would tell too, but only after --force has replaced the older trace. */
static bool check_program(const char *name, failure *error) {
    if (strchr(name, '/') != NULL) {
        return is_executable(name) || fail_errno(error, errno, "cannot run %s", name);
    }
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        failure too_long;
        if (path_format(path, &too_long, "%.*s%s%s", length, folder, length ? "/" : "", name) &&
            is_executable(path)) {
            return true;
        }
        folder += length;
        if (*folder == '\0') {
            return fail(error, "cannot run %s: no such program on the PATH", name);
        }
    }
}

bool program_find_library(char library[PATH_MAX], failure *error) {
    char self[PATH_MAX];
    char relative[PATH_MAX];
    if (realpath("/proc/self/exe", self) == NULL) {
        return fail_errno(error, errno, "cannot tell where warplog is installed");
    }
    *strrchr(self, '/') = '\0';
    return path_format(relative, error, "%s/" LIBRARY_FROM_PROGRAM, self) &&
           (realpath(relative, library) != NULL ||
            fail_errno(error, errno, "cannot find %s", relative));
}

const char *program_rival_injection(void) {
    const char *path = getenv(CUDA_VARIABLE);
    return path != NULL && *path != '\0' && strstr(path, "/libwarplog.") == NULL ? path : NULL;
}

_Noreturn static void wait_then_execute(int channel, const char *library, bool injects_cuda,
                                        char *const *arguments) {
    char spool[PATH_MAX];
    if (recv(channel, spool, sizeof spool, 0) > 0) {
        if (setenv(SPOOL_VARIABLE, spool, 1) == 0 &&
            setenv("NVTX_INJECTION64_PATH", library, 1) == 0 &&
            (!injects_cuda || setenv(CUDA_VARIABLE, library, 1) == 0)) {
            execvp(arguments[0], arguments);
        }
        int reason = errno;
        send(channel, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool program_hold(held_program *program, char *const *arguments, bool traces_cuda, failure *error) {
    char library[PATH_MAX];
    int channels[2];
    if (!check_program(arguments[0], error) || !program_find_library(library, error)) {
        return false;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channels) != 0) {
        return fail_errno(error, errno, "cannot run %s", arguments[0]);
    }
    bool has_rival = traces_cuda && program_rival_injection() != NULL;
    *program = (held_program){fork(), channels[0], arguments[0], has_rival};
    if (program->pid == 0) {
        close(channels[0]);
        wait_then_execute(channels[1], library, traces_cuda && !has_rival, arguments);
    }
    bool forked = program->pid > 0 || fail_errno(error, errno, "cannot run %s", arguments[0]);
    close(channels[1]);
    if (!forked) {
        close(channels[0]);
    }
    return forked;
}

bool program_release(held_program *program, const char *spool, failure *error) {
    int reason = 0;
    if (send(program->channel, spool, strlen(spool) + 1, MSG_NOSIGNAL) < 0) {
        reason = errno;
    } else {
        recv(program->channel, &reason, sizeof reason, 0); /* a successful exec closes it */
    }
    if (reason != 0) {
        program_cancel(program);
        return fail_errno(error, reason, "cannot run %s", program->name);
    }
    close(program->channel);
    return true;
}

void program_cancel(held_program *program) {
    close(program->channel);
    waitpid(program->pid, NULL, 0);
}
