/* warplog-collector: the detached collector that warplog_open starts. It lives until the last
 * process has left the recording. */
#include "base/array.h"
#include "recorder/collector/collector.h"
#include "recorder/spool/handshake.h"
#include "recorder/spool/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Holding the program's files would keep its pipes and sockets open after it has closed them. */
static void let_go_of_the_program(void) {
    setsid();
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; listing != NULL && (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDIN_FILENO && descriptor != dirfd(listing)) {
            close(descriptor);
        }
    }
    if (listing != NULL) {
        closedir(listing);
    }
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);

    /* A scheduler signals every process of a job. This one ends when the others have. */
    static const int ignored[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(ignored); i++) {
        signal(ignored[i], SIG_IGN);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static collector *start(const launch_request *request) {
    collector_options options = {
        .path = request->path,
        .pid = request->pid,
        .program = request->program,
        .spool_dir = request->spool_dir[0] ? request->spool_dir : NULL,
        .spool_bytes = request->spool_bytes,
        .overwrite = request->overwrite,
        .drop_when_full = request->drop_when_full,
        .packed = request->packed,
    };
    failure error = {0};
    collector *running = collector_start(&options, &error);
    launch_reply reply = {0};
    if (running != NULL) {
        snprintf(reply.folder, sizeof reply.folder, "%s", collector_spool(running));
    } else {
        reply.error = error.code ? error.code : EIO;
    }
    if (send(STDIN_FILENO, &reply, sizeof reply, MSG_NOSIGNAL) >= 0) {
        recv(STDIN_FILENO, &reply, sizeof reply, 0); /* returns once the program has joined */
    }
    return running;
}

int main(void) {
    launch_request request;
    if (recv(STDIN_FILENO, &request, sizeof request, 0) != sizeof request ||
        request.magic != SPOOL_MAGIC) {
        fputs("warplog-collector is started by libwarplog " WARPLOG_VERSION ", not by hand\n",
              stderr);
        return 2;
    }
    let_go_of_the_program();
    collector_prepare_process();
    collector *running = start(&request);
    failure error;
    bool healthy = running != NULL;
    while (healthy && !collector_close_if_deserted(running)) {
        healthy = collector_step(running, &error);
    }
    healthy = healthy && collector_finish(running, &error);
    collector_free(running);
    return healthy ? 0 : 2;
}
