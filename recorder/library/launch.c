/* Starts the collector for warplog_open without the program noticing: no fork handlers run, no
 * SIGCHLD arrives, and its `wait` finds no child. */
#include "recorder/library/library.h"

#include "base/signals.h"
#include "recorder/spool/handshake.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 * 1024,
    REPLY_TIMEOUT_MS = 60000
};

/* glibc's second name for clone. ThreadSanitizer takes the first for a fork, and would reset its
 * state in the memory that these children share with the program. */
int plain_clone(int (*function)(void *), void *stack, int flags, void *argument,
                ...) __asm__("__clone");

typedef struct {
    char program[PATH_MAX];
    char *stacks;
    int socket;
    int error;
} spawn_plan;

const char *library_path(void) {
    static char path[PATH_MAX];
    Dl_info loaded;
    if (path[0] == '\0' && (!dladdr(path, &loaded) || realpath(loaded.dli_fname, path) == NULL)) {
        path[0] = '\0';
    }
    return path;
}

#define SHARES_MEMORY __attribute__((no_sanitize("address", "thread", "undefined")))

SHARES_MEMORY static int become_collector(void *argument) {
    spawn_plan *plan = argument;
    char *arguments[] = {plan->program, NULL};
    /* A copy first, since the socket may itself be descriptor 0, and then close-on-exec. */
    syscall(SYS_dup3, syscall(SYS_fcntl, plan->socket, F_DUPFD_CLOEXEC, 3), STDIN_FILENO, 0);
    syscall(SYS_execve, plan->program, arguments, environ);
    plan->error = errno;
    return 1;
}

/* exec gives a process SIGCHLD back, so the collector has to be a grandchild. */
SHARES_MEMORY static int spawn_and_vanish(void *argument) {
    spawn_plan *plan = argument;
    if (plain_clone(become_collector, plan->stacks + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD,
                    plan) < 0) {
        plan->error = errno;
    }
    return 0;
}

static int spawn_collector(int socket) {
    spawn_plan plan = {.socket = socket};
    const char *library = library_path();
    const char *slash = strrchr(library, '/');
    if (slash == NULL || snprintf(plan.program, sizeof plan.program, "%.*s/" COLLECTOR_FROM_LIBRARY,
                                  (int)(slash - library), library) >= PATH_MAX) {
        return -ENOENT;
    }
    region stacks = {0};
    if (!region_reserve(&stacks, (size_t)2 * STACK_BYTES)) {
        return -ENOMEM;
    }
    plan.stacks = stacks.bytes;
    /* The program's handlers must not run in the children. */
    sigset_t before = block_all_signals();
    char *stack = plan.stacks + stacks.size;
    int child = plain_clone(spawn_and_vanish, stack, CLONE_VM | CLONE_VFORK, &plan);
    if (child < 0 && errno == EINVAL) { /* qemu-user has no child that ends without a signal */
        child = plain_clone(spawn_and_vanish, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &plan);
    }
    if (child < 0) {
        plan.error = errno;
    } else {
        waitpid(child, NULL, __WALL);
    }
    restore_signals(&before);
    region_free(&stacks);
    return -plan.error;
}

static int converse(int socket, const launch_request *request, char folder[PATH_MAX]) {
    if (send(socket, request, sizeof *request, MSG_NOSIGNAL) < 0) {
        return -errno;
    }
    struct pollfd readable = {.fd = socket, .events = POLLIN};
    int ready = 0;
    do {
        ready = poll(&readable, 1, REPLY_TIMEOUT_MS);
    } while (ready < 0 && errno == EINTR);
    launch_reply reply;
    if (ready <= 0 || recv(socket, &reply, sizeof reply, 0) != sizeof reply) {
        return ready == 0 ? -ETIMEDOUT : -EPIPE;
    }
    memcpy(folder, reply.folder, PATH_MAX);
    return -reply.error;
}

int launch_collector(const char *path, const warplog_options *options, char folder[PATH_MAX],
                     int *holder) {
    launch_request request;
    memset(&request, 0, sizeof request);
    request.magic = SPOOL_MAGIC;
    request.spool_bytes = options->spool_bytes;
    request.pid = getpid();
    request.overwrite = options->overwrite;
    request.drop_when_full = options->drop_when_full;
    request.packed = options->packed;
    snprintf(request.program, sizeof request.program, "%s", program_invocation_short_name);
    if (snprintf(request.path, PATH_MAX, "%s", path) >= PATH_MAX ||
        snprintf(request.spool_dir, PATH_MAX, "%s", options->spool_dir ? options->spool_dir : "") >=
            PATH_MAX) {
        return -ENAMETOOLONG;
    }
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return -errno;
    }
    int result = spawn_collector(sockets[1]);
    close(sockets[1]);
    result = result ? result : converse(sockets[0], &request, folder);
    if (result != 0) {
        launch_release(sockets[0]);
    }
    *holder = sockets[0];
    return result;
}

void launch_release(int holder) {
    shutdown(holder, SHUT_RDWR);
    close(holder);
}
