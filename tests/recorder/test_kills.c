/* Seeded rounds of `kill -9`. WARPLOG_KILL_ROUNDS sets how many for each layout. */
#include "tests/recorder/recordings.h"

#include "base/clock.h"
#include "tests/recorder/programs/kill.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    DEFAULT_ROUNDS = 20
};

typedef enum {
    PROGRAM,
    COLLECTOR,
    FINISHING_COLLECTOR,
    BOTH,
    BOTH_AND_RECOVERY,
    VICTIM_COUNT
} victim;

static pid_t start(const char *command) {
    pid_t child = fork();
    if (child == 0) {
        setsid();
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    return child;
}

static int64_t progress(tally *counts) {
    int64_t calls = 0;
    for (int worker = 0; worker < WORKERS; worker++) {
        calls += atomic_load(&counts->returned[worker]);
    }
    return calls;
}

static void wait_for_calls(tally *counts, int64_t calls) {
    int64_t deadline = monotonic_ns() + 60 * SECOND;
    while (progress(counts) < calls || !counts->pids[0] || !counts->pids[1]) {
        assert_true(monotonic_ns() < deadline);
        sleep_ns(MILLISECOND / 20);
    }
}

/* A detached one is known by the locks that its SQLite holds. */
static pid_t find_collector(void) {
    struct flock lock = {.l_type = F_WRLCK};
    int file = open("t.db-shm", O_RDONLY);
    assert_true(fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 0);
    close(file);
    return lock.l_pid;
}

static void strike(victim target, pid_t job, tally *counts, unsigned short *seed) {
    pid_t collector = find_collector();
    struct pollfd ended = {.fd = (int)syscall(SYS_pidfd_open, collector, 0), .events = POLLIN};
    if (target == PROGRAM) {
        kill(counts->pids[1], SIGKILL);
        kill(counts->pids[0], SIGKILL);
    } else if (target == COLLECTOR) {
        kill(collector, SIGKILL);
        sleep_ns(nrand48(seed) % (3 * MILLISECOND));
        atomic_store(&counts->should_stop, true);
    } else if (target == FINISHING_COLLECTOR) {
        atomic_store(&counts->should_stop, true);
        sleep_ns(nrand48(seed) % (20 * MILLISECOND));
        kill(collector, SIGKILL);
    } else {
        kill(collector, SIGKILL);
        kill(-job, SIGKILL);
    }
    assert_int_equal(poll(&ended, 1, 60000), 1);
    close(ended.fd);
    while (wait(NULL) > 0) {
    }
    for (int attempt = 0; target == BOTH_AND_RECOVERY && attempt < 3; attempt++) {
        pid_t recovery = start("exec warplog sql t.db 'SELECT 1' >/dev/null 2>&1");
        sleep_ns(nrand48(seed) % (20 * MILLISECOND));
        kill(recovery, SIGKILL);
        waitpid(recovery, NULL, 0);
    }
}

/* A worker's calls are stored in order with no gap, and all that returned are among them. */
static void check_worker(int worker, int64_t returned) {
    const char *figures = query(
        "t.db",
        format_text(
            "SELECT allocs = distinct_allocs AND allocs = highest + 1 AND ended <= allocs AND "
            "allocs <= begun AND begun <= ended + 1, begun + allocs + ended FROM "
            "(SELECT count(*) AS begun, count(duration_ns) AS ended FROM ranges WHERE name = "
            "'%d'), "
            "(SELECT count(*) AS allocs, count(DISTINCT address) AS distinct_allocs, "
            "coalesce(max(address), -1) AS highest FROM arena_events WHERE name = '%d')",
            worker, worker));
    assert_int_equal(figures[0], '1');
    int64_t in_rounds = returned > 0 ? returned - 1 : 0;
    assert_in_range(strtol(figures + 2, NULL, 10), in_rounds, in_rounds + 1);
}

static void play_round(long round) {
    unsigned short seed[3] = {(unsigned short)round, 7, (unsigned short)(round * 31)};
    victim target = (victim)(round % VICTIM_COUNT);
    unlink("tally");
    tally *counts = tally_map();
    assert_non_null(counts);
    counts->flushes = nrand48(seed) % 2;
    /* A small spool makes blocks go round, but a program with no collector would fill it. */
    bool is_small = target != COLLECTOR && target != FINISHING_COLLECTOR && nrand48(seed) % 2;
    int spool_bytes = is_small ? 256 << 10 : 256 << 20;
    bool is_detached = round / VICTIM_COUNT % 2;
    pid_t job =
        start(is_detached
                  ? format_text("exec kill_scenarios opens_for_two_processes %d", spool_bytes)
                  : format_text("exec " RECORD
                                "--force --spool-size %d kill_scenarios two_processes 2>/dev/null",
                                spool_bytes));
    wait_for_calls(counts, nrand48(seed) % (WORKERS * MOST_ROUNDS * 3));
    strike(target, job, counts, seed);

    assert_finished("t.db");
    int started = 0;
    for (int worker = 0; worker < WORKERS; worker++) {
        check_worker(worker, counts->returned[worker]);
        started += counts->returned[worker] > 0;
    }
    const char *named = query("t.db", "SELECT total(count) FROM problems WHERE detail = 'whole'");
    assert_in_range(strtol(named, NULL, 10), started, WORKERS);
    assert_sql("t.db", "SELECT count(*) FROM ranges WHERE name = 'whole'", named);
    munmap(counts, sizeof *counts);
}

static void stores_every_returned_call_once(void **state) {
    (void)state;
    const char *setting = getenv("WARPLOG_KILL_ROUNDS");
    long rounds = setting ? strtol(setting, NULL, 10) : DEFAULT_ROUNDS;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (long round = 0; round < rounds; round++) {
        play_round(round);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(stores_every_returned_call_once)};
    return run_on_both_layouts(tests);
}
