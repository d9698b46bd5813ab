/* Records until it is killed or told to stop, and keeps count in a file that outlives it. */
#include "tests/recorder/programs/kill.h"
#include "tests/recorder/programs/scenario.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <warplog.h>

#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

static tally *counts;
static int first_worker;

/* Odd workers use NVTX where there is one. */
static void enter(int worker, const char *name) {
#ifdef WITH_NVTX
    if (worker % 2) {
        nvtxRangePushA(name);
        return;
    }
#endif
    (void)worker;
    warplog_stage_begin(0, warplog_intern(name));
}

static void leave(int worker) {
#ifdef WITH_NVTX
    if (worker % 2) {
        nvtxRangePop();
        return;
    }
#endif
    (void)worker;
    warplog_stage_end();
}

static void work(int number) {
    int worker = first_worker + number;
    const char name[] = {(char)('0' + worker), '\0'};
    _Atomic int64_t *returned = &counts->returned[worker];
    warplog_arena pool = warplog_arena_create(name, WARPLOG_HOST);
    enter(worker, "whole");
    atomic_fetch_add(returned, 1);
    for (uint64_t round = 0; round < MOST_ROUNDS && !atomic_load(&counts->should_stop); round++) {
        enter(worker, name);
        atomic_fetch_add(returned, 1);
        warplog_arena_alloc(pool, round, 1, 0);
        atomic_fetch_add(returned, 1);
        leave(worker);
        atomic_fetch_add(returned, 1);
        if (round % 256 == 255) {
            sleep_ns(MILLISECOND / 4);
        }
        if (round % 1024 == (uint64_t)worker * 100 + 500 && counts->flushes) {
            warplog_flush();
        }
    }
    while (!atomic_load(&counts->should_stop)) {
        sleep_ns(MILLISECOND);
    }
}

static void two_processes(void) {
    counts = tally_map();
    EXPECT(counts != NULL);
    pid_t child = fork();
    first_worker = child == 0 ? WORKERS / 2 : 0;
    atomic_store(&counts->pids[child == 0], getpid());
    on_threads(WORKERS / 2, work);
    if (child == 0) {
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

/* The argument is the spool's size in bytes. */
static void opens_for_two_processes(void) {
    warplog_options options = {.size = sizeof options,
                               .spool_bytes = strtoul(scenario_arguments[0], NULL, 10),
                               .overwrite = true,
                               .packed = getenv("PACKED") != NULL};
    EXPECT(warplog_open("t.db", &options) == 0);
    two_processes();
}

const scenario scenarios[] = {SCENARIO(two_processes), SCENARIO(opens_for_two_processes), {0}};
