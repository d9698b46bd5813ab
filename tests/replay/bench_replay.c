/* Times replay against a bare scan of the same rows, in CPU time. The workload is hard on caches:
 * each free picks any live block at random, and two threads' rows are stored in alternating runs.
 *
 *     bench_replay [EVENTS [LIVE_BLOCKS]]
 */
#include "analyzer/replay/replay.h"
#include "store/scan.h"
#include "store/store.h"

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum {
    SLOT_BYTES = 1 << 16,
    RUN_ROWS = 4096, /* divided between the two threads */
    REPEATS = 3
};

typedef struct {
    store *output;
    int64_t tracks[2], sequence;
    arena_row held[RUN_ROWS]; /* the second thread's */
    size_t held_count;
} writer;

static void write_held(writer *self) {
    for (size_t index = 0; index < self->held_count; index++) {
        store_append(self->output, TABLE_ARENA_ROWS, &self->held[index]);
    }
    self->held_count = 0;
}

static void write_event(writer *self, int64_t action, int64_t slot, int64_t bytes) {
    arena_row row = ARENA_ROW_EMPTY;
    row.sequence = self->sequence++;
    row.track = self->tracks[slot % 2];
    row.start_ns = row.sequence * 150;
    row.action = action;
    row.address = 0x7F0000000000 + slot * SLOT_BYTES;
    row.bytes = bytes;
    if (slot % 2 == 0) {
        store_append(self->output, TABLE_ARENA_ROWS, &row);
    } else {
        self->held[self->held_count++] = row;
    }
    if (self->sequence % RUN_ROWS == 0) {
        write_held(self);
    }
}

/* Half of the slots are in use, and each step swaps a used one for a vacant one. */
static bool write_workload(writer *self, int64_t events, int64_t live, failure *error) {
    int64_t *slots = calloc(2 * (size_t)live, sizeof *slots);
    if (slots == NULL) {
        return fail_memory(error);
    }
    for (int64_t index = 0; index < 2 * live; index++) {
        int64_t other = lrand48() % (index + 1);
        slots[index] = slots[other];
        slots[other] = index;
    }
    write_event(self, ARENA_ACTION_RESERVE, 0, 2 * live * SLOT_BYTES);
    for (int64_t step = 0; self->sequence < events; step++) {
        int64_t used = step < live ? step : lrand48() % live;
        if (step >= live) {
            int64_t freed = slots[used];
            int64_t vacant = live + lrand48() % live;
            write_event(self, ARENA_ACTION_FREE, freed, CELL_NULL);
            slots[used] = slots[vacant];
            slots[vacant] = freed;
        }
        write_event(self, ARENA_ACTION_ALLOC, slots[used], 512 * (1 + lrand48() % 128));
    }
    write_held(self);
    free(slots);
    return store_finish(self->output, error);
}

static bool write_trace(const char *path, int64_t events, int64_t live, failure *error) {
    static writer self;
    self.output = store_create(path, false, error);
    if (self.output == NULL) {
        return false;
    }
    track_row track = TRACK_ROW_EMPTY;
    track.arena = store_arena(self.output, &ARENA_IDENTITY_ROW_EMPTY);
    for (track.thread = 0; track.thread < 2; track.thread++) {
        self.tracks[track.thread] = store_track(self.output, &track);
    }
    bool written = write_workload(&self, events, live, error);
    store_close(self.output);
    return written;
}

static bool ignore_rows(void *context, cell *rows, size_t count) {
    (void)context, (void)rows, (void)count;
    return true;
}

static void ignore_restart(void *context) {
    (void)context;
}

typedef enum {
    BARE_SCAN,
    REPLAY,
    REPLAY_WITH_FRAGMENTATION
} job;

static bool do_job(trace *opened, job kind, failure *error) {
    if (kind == BARE_SCAN) {
        return scan_query(trace_database(opened),
                          "track, start_ns, sequence, action, address, bytes, detail, tag, stack",
                          "main.arena_rows", &(scan_target){.width = 9, .sink = ignore_rows},
                          error);
    }
    replay run = {.options.fragmentation = kind == REPLAY_WITH_FRAGMENTATION,
                  .restart = ignore_restart};
    bool done = replay_run(&run, opened, error);
    replay_free(&run);
    return done;
}

static bool measure(trace *opened, int64_t events, failure *error) {
    static const char *const names[] = {"bare scan", "replay", "replay with fragmentation"};
    double best[] = {INFINITY, INFINITY, INFINITY};
    for (size_t round = 0; round < REPEATS * COUNT_OF(best); round++) {
        job kind = (job)(round % COUNT_OF(best));
        clock_t start = clock();
        if (!do_job(opened, kind, error)) {
            return false;
        }
        best[kind] = fmin(best[kind], (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    for (size_t kind = 0; kind < COUNT_OF(best); kind++) {
        printf("%-26s %6.1f ns an event  %5.2f times the scan\n", names[kind],
               best[kind] * 1e9 / (double)events, best[kind] / best[BARE_SCAN]);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%-26s %6ld MiB\n", "peak memory", usage.ru_maxrss / 1024);
    return true;
}

int main(int count, char **arguments) {
    int64_t events = count > 1 ? strtoll(arguments[1], NULL, 10) : 10000000;
    int64_t live = count > 2 ? strtoll(arguments[2], NULL, 10) : events / 10;
    failure error;
    const char *path = "bench_replay.db";
    bool written = (live > 0 && events > live) ? write_trace(path, events, live, &error)
                                               : fail(&error, "expected EVENTS > LIVE_BLOCKS > 0");
    trace *opened = written ? trace_open(path, &TRACE_NO_FILTERS, &error) : NULL;
    if (written) {
        remove(path);
    }
    bool done = opened != NULL && measure(opened, events, &error);
    trace_close(opened);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
    }
    return done ? 0 : 2;
}
