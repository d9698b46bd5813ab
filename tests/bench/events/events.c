/* Sends one stream of events to whichever tracer it is linked with, and prints their cost.
 *
 *     bench_events_TRACER alloc|range COUNT THREADS paced|flat|tail
 *
 * `paced` rests between bursts, so that the tracer's other processes keep up, and counts the time
 * that the threads ran. `flat` never rests, and counts wall time. `tail` is paced, and times each
 * event by itself. A range is a begin and an end. */
#include "tests/bench/events/tracer.h"

#include "base/clock.h"
#include "tests/bench/random.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 1 << 16, /* longer than what any of the tracers compresses at once */
    BURST = 1 << 13,
    REST_NS_PER_EVENT = 500,
    SLOTS = 1024,
    SLOT_BYTES = 1 << 21,
    MAX_THREADS = 2,
    LONGEST_COUNTED_NS = 1 << 20
};

typedef struct {
    uint32_t offset, bytes; /* 0 bytes is a free */
    uint32_t name;
} step;

char names[NAME_COUNT][32];

static step steps[STEPS];
static bool is_alloc, is_paced, is_tail;
static long thread_count, events_per_thread;
static atomic_long arrivals, spent_ns;
static uint32_t latencies[LONGEST_COUNTED_NS];

/* Ends with every slot free, so that the steps can repeat. */
static void make_steps(void) {
    uint32_t held[SLOTS] = {0};
    int live = 0;
    for (int i = 0; i < STEPS; i++) {
        int64_t slot = random_below(SLOTS);
        while (live == STEPS - i && held[slot] == 0) {
            slot = (slot + 1) % SLOTS;
        }
        steps[i] = (step){.offset = held[slot] - 1, .name = (uint32_t)random_below(NAME_COUNT)};
        if (held[slot] == 0) {
            steps[i].offset = (uint32_t)(slot * SLOT_BYTES + 256 * random_below(4096));
            steps[i].bytes = (uint32_t)(256 * random_magnitude(12));
        }
        live += held[slot] ? -1 : 1;
        held[slot] = held[slot] ? 0 : steps[i].offset + 1;
    }
    for (int i = 0; i < NAME_COUNT; i++) {
        static const char *const words[] = {"decode", "attention/softmax", "copy", "layer_norm"};
        (void)snprintf(names[i], sizeof names[i], "%s_%d", words[i % 4], i);
    }
}

static inline void emit(const step *next, uint64_t base) {
    if (!is_alloc) {
        trace_begin(next->name);
        trace_end();
    } else if (next->bytes > 0) {
        trace_alloc(base + next->offset, next->bytes, next->name);
    } else {
        trace_free(base + next->offset);
    }
}

static void emit_burst(const step *first, const step *end, uint64_t base) {
    for (const step *next = first; !is_tail && next < end; next++) {
        emit(next, base);
    }
    for (const step *next = first; is_tail && next < end; next++) {
        int64_t before = monotonic_ns();
        emit(next, base);
        int64_t took = monotonic_ns() - before;
        latencies[took < LONGEST_COUNTED_NS ? took : LONGEST_COUNTED_NS - 1]++;
    }
}

static void *run_thread(void *base) {
    clockid_t clock = is_paced ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    for (long done = 0; done < events_per_thread; done += BURST) {
        long count = events_per_thread - done < BURST ? events_per_thread - done : BURST;
        if (is_paced) {
            sleep_ns(thread_count * BURST * REST_NS_PER_EVENT);
            for (arrivals++; arrivals < (done / BURST + 1) * thread_count;) {
                sched_yield(); /* the threads' bursts must overlap */
            }
        }
        int64_t before = clock_ns(clock);
        emit_burst(steps + done % STEPS, steps + done % STEPS + count, *(uint64_t *)base);
        spent_ns += clock_ns(clock) - before;
    }
    return NULL;
}

static long tail_latency(void) {
    long ns = LONGEST_COUNTED_NS - 1;
    for (long slower = 0; ns > 0 && (slower += latencies[ns]) <= events_per_thread / 10000;) {
        ns--;
    }
    return ns;
}

int main(int count, char **arguments) {
    thread_count = count == 5 ? strtol(arguments[3], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS) {
        (void)fputs("arguments: alloc|range COUNT 1|2 paced|flat|tail\n", stderr);
        return 2;
    }
    is_alloc = strcmp(arguments[1], "alloc") == 0;
    events_per_thread = strtol(arguments[2], NULL, 10) / thread_count;
    is_paced = strcmp(arguments[4], "flat") != 0;
    is_tail = strcmp(arguments[4], "tail") == 0 && thread_count == 1;
    make_steps();
    uint64_t share = (uint64_t)SLOTS * SLOT_BYTES;
    tracer_start(share * MAX_THREADS);
    trace_begin(0); /* a tracer may set itself up in its first call */
    trace_end();
    uint64_t bases[MAX_THREADS] = {ARENA_BASE, ARENA_BASE + share};
    pthread_t second = 0;
    if (thread_count > 1 && pthread_create(&second, NULL, run_thread, &bases[1]) != 0) {
        return 2;
    }
    run_thread(&bases[0]);
    if (thread_count > 1) {
        pthread_join(second, NULL);
    }
    printf("ns %.2f\n", is_tail ? (double)tail_latency()
                                : (double)spent_ns / (double)(events_per_thread * thread_count));
    return 0;
}
