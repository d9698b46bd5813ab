/* Records stages and allocations in an awkward shape.
 *
 *     bench_shapes names|threads|brief|deep COUNT
 */
#include "tests/bench/random.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warplog.h>

enum {
    NAME_COUNT = 16,
    MANY_THREADS = 500,
    STAGES_PER_BRIEF_THREAD = 20,
    DEPTH = 10000,
    BLOCK_BYTES = 4096
};

static warplog_name names[NAME_COUNT];
static warplog_arena arena;
static atomic_uint_fast64_t next_address;
static long stages_per_thread;
static pthread_barrier_t all_started;

static warplog_name numbered(const char *word, long number) {
    char text[64];
    (void)snprintf(text, sizeof text, "%s_%ld", word, number);
    return warplog_intern(text);
}

static void run_stage(warplog_run run, warplog_name name) {
    uint64_t address = atomic_fetch_add(&next_address, BLOCK_BYTES);
    warplog_stage_begin(run, name);
    warplog_arena_alloc(arena, address, (uint64_t)random_magnitude(12), name);
    warplog_arena_free(arena, address);
    warplog_stage_end();
}

static void *run_pipeline(void *barrier) {
    warplog_run run = warplog_pipeline_begin(names[0]);
    if (barrier != NULL) {
        pthread_barrier_wait(barrier);
    }
    for (long i = 0; i < stages_per_thread; i++) {
        run_stage(run, names[random_below(NAME_COUNT)]);
    }
    warplog_pipeline_end(run);
    return NULL;
}

static void run_threads(int count, pthread_barrier_t *barrier) {
    pthread_t threads[MANY_THREADS];
    for (int i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, run_pipeline, barrier) != 0) {
            abort();
        }
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void nest(warplog_run run, long depth) {
    for (long i = 0; i < depth; i++) {
        warplog_stage_begin(run, names[random_below(NAME_COUNT)]);
        run_stage(run, names[0]);
    }
    for (long i = 0; i < depth; i++) {
        warplog_stage_end();
    }
}

int main(int count, char **arguments) {
    const char *shape = count == 3 ? arguments[1] : "";
    long stages = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    for (int i = 0; i < NAME_COUNT; i++) {
        names[i] = numbered("stage", i);
    }
    arena = warplog_arena_create("pool", 0);
    warplog_arena_reserve(arena, 0, (uint64_t)(stages + DEPTH) * BLOCK_BYTES);
    warplog_run run = warplog_pipeline_begin(names[1]);
    if (strcmp(shape, "names") == 0) {
        for (long i = 0; i < stages; i++) {
            run_stage(run, numbered("request", i));
        }
    } else if (strcmp(shape, "threads") == 0) {
        stages_per_thread = stages / MANY_THREADS;
        pthread_barrier_init(&all_started, NULL, MANY_THREADS);
        run_threads(MANY_THREADS, &all_started);
    } else if (strcmp(shape, "brief") == 0) {
        stages_per_thread = STAGES_PER_BRIEF_THREAD;
        for (long done = 0; done < stages; done += 2L * STAGES_PER_BRIEF_THREAD) {
            run_threads(2, NULL);
        }
    } else if (strcmp(shape, "deep") == 0) {
        for (long done = 0; done < stages; done += 2L * DEPTH) {
            nest(run, DEPTH);
        }
    } else {
        (void)fputs("arguments: names|threads|brief|deep COUNT\n", stderr);
        return 2;
    }
    warplog_pipeline_end(run);
    return 0;
}
