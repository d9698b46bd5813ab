#include "recorder/collector/supervisor.h"

#include "base/array.h"
#include "base/clock.h"
#include "recorder/collector/program.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a descendant that outlives the program gets to load the library. Without a limit, any
 * daemon that the program starts would hold the recording open. */
#define STRAGGLER_TIME (2 * SECOND)

static collector *_Atomic watched_collector;
static volatile sig_atomic_t program_pid; /* 0 once it has ended */
static volatile sig_atomic_t is_told_to_stop;

static void on_signal(int number, siginfo_t *details, void *context) {
    (void)context;
    int saved_errno = errno;
    /* A key at the terminal has signalled the program already. */
    bool is_from_keyboard =
        details->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (number != SIGCHLD && program_pid == 0) {
        is_told_to_stop = 1;
    } else if (number != SIGCHLD && !is_from_keyboard) {
        kill(program_pid, number);
    }
    collector *running = atomic_load(&watched_collector);
    if (running != NULL) {
        collector_wake(running);
    }
    errno = saved_errno;
}

static void watch_signals(collector *running, pid_t pid) {
    static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    program_pid = pid;
    atomic_store(&watched_collector, running);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction inherited;
        sigaction(watched[i], NULL, &inherited);
        if (watched[i] == SIGCHLD || inherited.sa_handler != SIG_IGN) { /* as under nohup */
            sigaction(watched[i], &action, NULL);
        }
    }
    signal(SIGPIPE, SIG_IGN);
}

/* Returns whether any descendant is left. */
static bool reap(int *wait_status, int flags) {
    for (;;) {
        int status = 0;
        pid_t ended = waitpid(-1, &status, program_pid ? flags : WNOHANG);
        if (ended <= 0) {
            return ended == 0;
        }
        if (ended == program_pid) {
            program_pid = 0;
            *wait_status = status;
        }
    }
}

static bool collect_from_survivors(collector *running, failure *error) {
    int64_t program_ended_at = monotonic_ns();
    bool has_explained = false;
    for (int ignored = 0; !is_told_to_stop;) {
        bool has_descendants = reap(&ignored, WNOHANG);
        bool is_late = monotonic_ns() - program_ended_at > STRAGGLER_TIME;
        if ((is_late || !has_descendants) && collector_close_if_deserted(running)) {
            return true;
        }
        if (is_late && !has_explained) {
            fputs("warplog: the program has ended, but processes that it started are still "
                  "recording; Ctrl-C stops waiting\n",
                  stderr);
            has_explained = true;
        }
        if (!collector_step(running, error)) {
            return false;
        }
    }
    if (!collector_close_if_deserted(running)) {
        store_problem(collector_store(running), "unclean end", CELL_NULL,
                      "recording was stopped while processes were still running", 1);
    }
    return true;
}

static void note_exit(store *trace, int wait_status, int exit_status) {
    store_set_meta_integer(trace, "exit_status", exit_status);
    if (WIFSIGNALED(wait_status)) {
        char detail[128];
        snprintf(detail, sizeof detail, "the program was ended by signal %d (%s)",
                 WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
        store_problem(trace, "unclean end", CELL_NULL, detail, 1);
    }
}

static bool collect(collector *running, supervised_run *run, failure *error) {
    int wait_status = 0;
    bool healthy = true;
    while (reap(&wait_status, healthy ? WNOHANG : 0) && program_pid != 0) {
        healthy = collector_step(running, error);
    }
    run->exit_status =
        WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    note_exit(collector_store(running), wait_status, run->exit_status);
    return healthy && collect_from_survivors(running, error) && collector_finish(running, error);
}

bool supervise(char *const *arguments, collector_options options, supervised_run *run,
               failure *error) {
    *run = (supervised_run){0};
    held_program program;
    if (!program_hold(&program, arguments, options.capture.traces_cuda, error)) {
        return false;
    }
    collector_prepare_process();
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* orphans become ours, so we can tell when all have ended */
    options.pid = program.pid;
    options.program = basename(arguments[0]);
    options.is_supervised = true;
    collector *running = collector_start(&options, error);
    if (running == NULL) {
        program_cancel(&program);
        return false;
    }
    snprintf(run->trace_path, sizeof run->trace_path, "%s", collector_trace_path(running));
    if (program.has_rival) {
        store_problem(collector_store(running), PROBLEM_RIVAL, CELL_NULL,
                      "CUDA_INJECTION64_PATH names another tool, so no GPU work was recorded", 1);
    }
    watch_signals(running, program.pid);
    bool recorded = program_release(&program, collector_spool(running), error);
    if (recorded) {
        recorded = collect(running, run, error);
    } else if (collector_finish(running, &(failure){0})) {
        unlink(run->trace_path);
    }
    atomic_store(&watched_collector, NULL);
    collector_free(running);
    return recorded;
}
