/* Random calls on the real API, from threads that take turns, against a model that knows the owner
 * of every byte and works each figure out afresh. The program records itself as a child. */
#include "tests/support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <warplog.h>

enum {
    SEGMENTS = 4,
    SEGMENT_ROOM = 96,
    SPACE = SEGMENTS * SEGMENT_ROOM,
    LARGEST_BLOCK = 24,
    MOST_CHECKPOINTS = 8,
    THREADS = 3,
    ARENAS = 6,
    STEPS = 12000
};

/* The second segment ends where the top bit of an address turns on. */
static const uint64_t BASE = (UINT64_C(1) << 63) - UINT64_C(2) * SEGMENT_ROOM;

typedef struct {
    warplog_arena logged;
    int owner[SPACE]; /* the number of the allocation, or 0 */
    int segment_bytes[SEGMENTS];
    struct {
        warplog_checkpoint logged;
        int allocations;
    } marks[MOST_CHECKPOINTS];
    int mark_count;
    int allocations, bytes, peak, failures, resets, checkpoints, rollbacks;
    int cycles, successes, moved_bytes, moved_blocks, gain;
    double peak_utilization, peak_fragmentation, reduction;
} model;

typedef struct {
    int live, capacity, contiguous, largest, releasable;
    double fragmentation;
} survey;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned seed;
    int step, turn;
    model arenas[ARENAS];
} world = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static int below(int limit) {
    return rand_r(&world.seed) % limit;
}

static uint64_t address(int offset) {
    return BASE + (uint64_t)offset;
}

static survey look(const model *arena) {
    survey seen = {0};
    for (int segment = 0; segment < SEGMENTS; segment++) {
        int longest = 0;
        for (int i = 0, run = 0; i < arena->segment_bytes[segment]; i++) {
            run = arena->owner[segment * SEGMENT_ROOM + i] ? 0 : run + 1;
            seen.live += run == 0;
            longest = run > longest ? run : longest;
        }
        seen.capacity += arena->segment_bytes[segment];
        seen.contiguous += longest;
        seen.largest = longest > seen.largest ? longest : seen.largest;
        seen.releasable += longest == arena->segment_bytes[segment] ? longest : 0;
    }
    int free_bytes = seen.capacity - seen.live;
    seen.fragmentation = free_bytes ? 1 - (double)seen.contiguous / free_bytes : 0;
    return seen;
}

static void note_peaks(model *arena) {
    survey seen = look(arena);
    arena->peak = seen.live > arena->peak ? seen.live : arena->peak;
    arena->peak_fragmentation = fmax(arena->peak_fragmentation, seen.fragmentation);
    if (seen.capacity > 0) {
        arena->peak_utilization = fmax(arena->peak_utilization, (double)seen.live / seen.capacity);
    }
}

static bool fits(const model *arena, int start, int bytes, int owner) {
    for (int i = start; i < start + bytes; i++) {
        if (i >= SPACE || i % SEGMENT_ROOM >= arena->segment_bytes[i / SEGMENT_ROOM] ||
            (arena->owner[i] != 0 && arena->owner[i] != owner)) {
            return false;
        }
    }
    return true;
}

static void paint(model *arena, int start, int bytes, int owner) {
    for (int i = start; i < start + bytes; i++) {
        arena->owner[i] = owner;
    }
}

/* Returns the size of the block that a random byte belongs to, or 0. */
static int pick_block(const model *arena, int *start) {
    int picked = arena->owner[below(SPACE)];
    int bytes = 0;
    for (int i = SPACE - 1; picked != 0 && i >= 0; i--) {
        if (arena->owner[i] == picked) {
            *start = i;
            bytes++;
        }
    }
    return bytes;
}

/* Few addresses are in use, so each is soon taken again by another thread. */
static void allocate(model *arena) {
    int start = below(SPACE / 8) * 8;
    int bytes = 1 + below(LARGEST_BLOCK);
    if (fits(arena, start, bytes, 0)) {
        warplog_arena_alloc(arena->logged, address(start), (uint64_t)bytes, 0);
        paint(arena, start, bytes, ++arena->allocations);
        arena->bytes += bytes;
    } else {
        warplog_arena_fail(arena->logged, (uint64_t)bytes, 0);
        arena->failures++;
    }
}

static void free_one(model *arena) {
    int start = 0;
    int bytes = pick_block(arena, &start);
    if (bytes > 0) {
        warplog_arena_free(arena->logged, address(start));
        paint(arena, start, bytes, 0);
    }
}

static void take_checkpoint(model *arena) {
    if (arena->mark_count < MOST_CHECKPOINTS) {
        arena->marks[arena->mark_count].logged = warplog_arena_checkpoint(arena->logged);
        arena->marks[arena->mark_count++].allocations = arena->allocations;
        arena->checkpoints++;
    }
}

static void roll_back(model *arena) {
    if (arena->mark_count == 0) {
        return;
    }
    arena->mark_count = below(arena->mark_count);
    warplog_arena_rollback(arena->logged, arena->marks[arena->mark_count].logged);
    for (int i = 0; i < SPACE; i++) {
        arena->owner[i] *= arena->owner[i] <= arena->marks[arena->mark_count].allocations;
    }
    arena->rollbacks++;
}

static void reset(model *arena) {
    warplog_arena_reset(arena->logged);
    paint(arena, 0, SPACE, 0);
    arena->mark_count = 0;
    arena->resets++;
}

static void change_segment(model *arena) {
    int segment = below(SEGMENTS);
    int start = segment * SEGMENT_ROOM;
    int bytes = (int[]){0, SEGMENT_ROOM, SEGMENT_ROOM, 1 + below(SEGMENT_ROOM)}[below(4)];
    int *held = &arena->segment_bytes[segment];
    if (bytes == *held || (bytes < *held && !fits(arena, start + bytes, *held - bytes, 0))) {
        return;
    }
    if (*held == 0) {
        warplog_arena_reserve(arena->logged, address(start), (uint64_t)bytes);
    } else if (bytes == 0) {
        warplog_arena_release(arena->logged, address(start));
    } else {
        warplog_arena_resize(arena->logged, address(start), (uint64_t)bytes);
    }
    *held = bytes;
}

/* Half of the moves are short, and so overlap their own old place. */
static void shuffle(model *arena) {
    survey before = look(arena);
    warplog_defrag_begin(arena->logged, 0);
    for (int attempt = 0; attempt < 12; attempt++) {
        int from = 0;
        int bytes = pick_block(arena, &from);
        int to = below(2) ? below(SPACE) : from - 4 + below(9);
        int owner = arena->owner[from];
        if (bytes > 0 && to >= 0 && fits(arena, to, bytes, owner)) {
            warplog_defrag_move(arena->logged, address(from), address(to));
            paint(arena, from, bytes, 0);
            paint(arena, to, bytes, owner);
            arena->moved_bytes += bytes;
            arena->moved_blocks++;
        }
    }
    bool succeeded = below(4) > 0;
    warplog_defrag_end(arena->logged, succeeded);
    survey after = look(arena);
    arena->cycles++;
    arena->successes += succeeded;
    arena->gain += after.contiguous - before.contiguous;
    arena->reduction += succeeded ? before.fragmentation - after.fragmentation : 0;
}

static void take_step(model *arena) {
    static const struct {
        int share;
        void (*call)(model *);
    } choices[] = {{100, allocate}, {72, free_one},      {8, take_checkpoint}, {4, roll_back},
                   {1, reset},      {9, change_segment}, {6, shuffle}};
    size_t choice = 0;
    for (int drawn = below(200); drawn >= choices[choice].share; choice++) {
        drawn -= choices[choice].share;
    }
    choices[choice].call(arena);
    note_peaks(arena);
}

/* The seed also picks whose turn is next, so every run makes the same calls. */
static void *take_turns(void *number) {
    pthread_mutex_lock(&world.lock);
    while (world.step < STEPS) {
        if (world.turn != *(int *)number) {
            pthread_cond_wait(&world.changed, &world.lock);
            continue;
        }
        take_step(&world.arenas[below(ARENAS)]);
        world.step++;
        world.turn = below(4) == 0 ? below(THREADS) : world.turn;
        if (world.turn != *(int *)number || world.step == STEPS) {
            pthread_cond_broadcast(&world.changed);
        }
    }
    pthread_mutex_unlock(&world.lock);
    return NULL;
}

#define ARENA_COLUMNS                                                                              \
    "total_allocations, total_bytes_allocated, current_bytes_allocated, peak_bytes_allocated,"     \
    "failed_allocations, reset_count, checkpoint_count, rollback_count, capacity, "                \
    "peak_utilization"
#define DEFRAG_COLUMNS                                                                             \
    "total_cycles, successful_cycles, total_bytes_moved, objects_relocated, largest_free,"         \
    "releasable_bytes, stranded_bytes, peak_fragmentation, current_fragmentation,"                 \
    "average_fragmentation_reduction, compaction_efficiency"

static void write_expectations(void) {
    FILE *arenas = fopen("arena.txt", "w");
    FILE *defrags = fopen("defrag.txt", "w");
    for (int i = 0; i < ARENAS; i++) {
        const model *arena = &world.arenas[i];
        survey end = look(arena);
        fprintf(arenas, "%s%d|%d|%d|%d|%d|%d|%d|%d|%d|%.9g", i ? "\n" : "", arena->allocations,
                arena->bytes, end.live, arena->peak, arena->failures, arena->resets,
                arena->checkpoints, arena->rollbacks, end.capacity, arena->peak_utilization);
        fprintf(defrags, "%s%d|%d|%d|%d|%d|%d|%d|%.9g|%.9g|%.9g|%.9g", i ? "\n" : "", arena->cycles,
                arena->successes, arena->moved_bytes, arena->moved_blocks, end.largest,
                end.releasable, end.capacity - end.live - end.releasable, arena->peak_fragmentation,
                end.fragmentation, arena->reduction / arena->successes,
                (double)arena->gain / arena->moved_bytes);
    }
    fclose(arenas);
    fclose(defrags);
}

static int play(const char *seed) {
    world.seed = (unsigned)strtoul(seed, NULL, 10);
    for (int i = 0; i < ARENAS; i++) {
        world.arenas[i].logged = warplog_arena_create("model", i);
        warplog_arena_reserve(world.arenas[i].logged, address(0), SEGMENT_ROOM);
        world.arenas[i].segment_bytes[0] = SEGMENT_ROOM;
    }
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, take_turns, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    write_expectations();
    return 0;
}

static void the_reports_agree_with_the_model(void **state) {
    (void)state;
    for (int seed = 1; seed <= 5; seed++) {
        run_ok("warplog record --force -o t.db -- test_arena_model %d", seed);
        assert_report("arena t.db", "SELECT " ARENA_COLUMNS " FROM report ORDER BY device",
                      read_file("arena.txt"));
        assert_report("defrag t.db", "SELECT " DEFRAG_COLUMNS " FROM report ORDER BY device",
                      read_file("defrag.txt"));
        assert_report("defrag t.db", "SELECT * FROM warnings", "");
    }
    assert_sql("t.db",
               "SELECT sum(action = 'alloc' AND crossed) > 100, sum(action = 'free' AND crossed) >"
               " 100 FROM (SELECT action, thread <> lag(thread) OVER (PARTITION BY arena, address"
               " ORDER BY sequence) AS crossed FROM arena_events)",
               "1|1");
}

int main(int count, char **arguments) {
    if (count == 2) {
        return play(arguments[1]);
    }
    const struct CMUnitTest tests[] = {SCRATCH_TEST(the_reports_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
