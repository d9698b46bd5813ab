/* A program that loads the library late, as NVTX and the CUDA driver do. */
#include "tests/recorder/programs/scenario.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static uint32_t (*intern)(const char *text);
static void (*counter)(uint32_t name, double value);

static void *load(void) {
    void *library = dlopen(scenario_arguments[0], RTLD_NOW);
    EXPECT(library != NULL);
    *(void **)&intern = dlsym(library, "warplog_intern");
    *(void **)&counter = dlsym(library, "warplog_counter");
    return library;
}

static void nothing(void) {}

static void unloads(void) {
    for (int i = 0; i < 3; i++) {
        void *library = load();
        counter(intern("loaded"), 1);
        EXPECT(dlclose(library) == 0);
        in_child(nothing);
    }
}

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool lock_is_held, fork_has_begun;

static void lock_for_fork(void) {
    atomic_store(&fork_has_begun, true);
    pthread_mutex_lock(&own_lock);
}

static void unlock_after_fork(void) {
    pthread_mutex_unlock(&own_lock);
}

static void wait_for(atomic_bool *flag) {
    while (!atomic_load(flag)) {
        sleep_ns(MILLISECOND);
    }
}

static void count_in_child(void) {
    counter(intern("child"), 1);
}

static void fork_or_hold(int number) {
    if (number == 0) {
        wait_for(&lock_is_held);
        in_child(count_in_child);
    } else {
        pthread_mutex_lock(&own_lock);
        atomic_store(&lock_is_held, true);
        wait_for(&fork_has_begun);
        counter(intern("holder"), 1);
        pthread_mutex_unlock(&own_lock);
    }
}

/* The library's fork handler runs first, and then the program's waits for a thread that records. */
static void crossed_locks(void) {
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
    load();
    on_threads(2, fork_or_hold);
}

const scenario scenarios[] = {SCENARIO(unloads), SCENARIO(crossed_locks), {0}};
