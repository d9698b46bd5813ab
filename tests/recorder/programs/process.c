/* Threads, forks and process trees. */
#include "tests/recorder/programs/scenario.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <warplog.h>

static warplog_arena pool;

static void allocate_in_stages(int number) {
    warplog_name stage = warplog_intern("work");
    for (uint64_t i = 0; i < 5000; i++) {
        warplog_stage_begin(0, stage);
        warplog_arena_alloc(pool, (uint64_t)number << 32 | i, 1, 0);
        warplog_stage_end();
    }
}

static void busy_threads(void) {
    pool = warplog_arena_create("pool", WARPLOG_HOST);
    on_threads(8, allocate_in_stages);
}

static void one_stage(int number) {
    (void)number;
    warplog_stage_begin(0, warplog_intern("brief"));
    warplog_stage_end();
}

static void short_threads(void) {
    for (int batch = 0; batch < 1000; batch++) {
        on_threads(10, one_stage);
    }
}

static void allocate_in_child(void) {
    warplog_arena_alloc(pool, 200, 20, warplog_intern("child"));
}

static void forks(void) {
    pool = warplog_arena_create("pool", WARPLOG_HOST);
    warplog_arena_reserve(pool, 100, 1000);
    warplog_stage_begin(0, warplog_intern("around the fork"));
    warplog_arena_alloc(pool, 100, 10, warplog_intern("parent"));
    in_child(allocate_in_child);
    warplog_arena_alloc(pool, 300, 30, warplog_intern("parent"));
    warplog_stage_end();
}

static void count_once(void) {
    warplog_counter(warplog_intern("once"), 1);
}

static void many_children(void) {
    for (int child = 0; child < 300; child++) {
        in_child(count_once);
    }
}

static void opened_tree(void) {
    EXPECT(warplog_open("t.db", NULL) == 0);
    count_once();
    in_child(count_once);
    shell("cd / && process_scenarios count_once");
}

static void count_and_vanish(void) {
    count_once();
    _exit(0);
}

static void count_and_close(void) {
    count_once();
    EXPECT(warplog_close() == 0);
    _exit(0);
}

/* Four processes come and go in turn, while the first lives on in silence. */
static void ways_to_end(void) {
    EXPECT(warplog_open("t.db", NULL) == 0);
    count_once();
    shell("process_scenarios count_once");
    in_child(count_and_vanish);
    in_child(count_and_close);
    shell("process_scenarios count_once");
}

static void count_after_parent(void) {
    pid_t parent = getpid();
    if (fork() == 0) {
        while (getppid() == parent) {
            sleep_ns(MILLISECOND);
        }
        sleep_ns(50 * MILLISECOND);
        count_once();
        _exit(0);
    }
}

/* The program's own lock, which it takes around fork as an allocator would. */
static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool forks_are_done;

static void lock_allocator(void) {
    pthread_mutex_lock(&allocator_lock);
}

static void unlock_allocator(void) {
    pthread_mutex_unlock(&allocator_lock);
}

static void fork_or_record(int number) {
    if (number == 0) {
        for (int i = 0; i < 20; i++) {
            in_child(count_once);
        }
        atomic_store(&forks_are_done, true);
        return;
    }
    long events = 0;
    for (; events < 20000 && !atomic_load(&forks_are_done); events++) {
        char name[32];
        snprintf(name, sizeof name, "busy %ld", events);
        lock_allocator();
        warplog_counter(warplog_intern(name), 1);
        unlock_allocator();
        if (events % 64 == 0) {
            sleep_ns(1);
        }
    }
    printf("%ld + ", events);
}

/* Prints how many events it made. */
static void forks_among_threads(void) {
    pthread_atfork(lock_allocator, unlock_allocator, unlock_allocator);
    on_threads(3, fork_or_record);
    printf("20");
}

const scenario scenarios[] = {
    SCENARIO(busy_threads),
    SCENARIO(short_threads),
    SCENARIO(forks),
    SCENARIO(count_once),
    SCENARIO(opened_tree),
    SCENARIO(ways_to_end),
    SCENARIO(count_after_parent),
    SCENARIO(forks_among_threads),
    SCENARIO(many_children),
    {0},
};
