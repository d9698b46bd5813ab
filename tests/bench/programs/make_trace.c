/* Writes a made-up trace of about COUNT events.
 *
 *     bench_make_trace ranges|blocks|mixed COUNT rows|packed FILE
 *
 * `ranges` has only those. `blocks` has only arena events, and keeps a tenth of COUNT in live
 * blocks. `mixed` is a training loop that gives every report work to do. */
#include "store/store.h"
#include "tests/bench/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_COUNT = 64,
    SLOT_BYTES = 1 << 16,
    MIXED_SLOTS = 4096,
    STAGES_PER_STEP = 4,
    KERNELS_PER_STAGE = 4,
    STEPS_PER_DEFRAG = 50
};

static store *trace;
static int64_t events, now_ns, device_ns, correlation, sequence, slot_count;
static int64_t names[NAME_COUNT];
static bool *is_held;
static struct { int64_t host, ranges, runs, stages, arena, streams[2]; } tracks;

static void add(table_id table, const void *row) {
    store_append(trace, table, row);
    events++;
}

static int64_t any_name(void) {
    return names[random_below(NAME_COUNT)];
}

static int64_t pass_time(void) {
    return now_ns += 200 + random_magnitude(12);
}

static void make_tracks(void) {
    process_row process = PROCESS_ROW_EMPTY;
    process.pid = 1000;
    track_row track = TRACK_ROW_EMPTY;
    track.process = track.thread = store_add_process(trace, &process);
    int64_t *const by_kind[] = {[TRACK_KIND_OTHER] = &tracks.host,
                                [TRACK_KIND_RANGE] = &tracks.ranges,
                                [TRACK_KIND_RUN] = &tracks.runs,
                                [TRACK_KIND_STAGE] = &tracks.stages};
    for (track.kind = TRACK_KIND_STAGE; track.kind >= TRACK_KIND_OTHER; track.kind--) {
        track.domain = track.kind >= TRACK_KIND_RUN ? store_name(trace, "step") : CELL_NULL;
        if (by_kind[track.kind] != NULL) {
            *by_kind[track.kind] = store_track(trace, &track);
        }
    }
    track.kind = TRACK_KIND_OTHER;
    track.device = 0;
    track.arena = store_arena(
        trace, &(arena_identity_row){.process = track.process, .name = store_name(trace, "pool")});
    tracks.arena = store_track(trace, &track);
    track.arena = track.thread = CELL_NULL;
    for (track.stream = 0; track.stream < 2; track.stream++) {
        tracks.streams[track.stream] = store_track(trace, &track);
    }
}

static void add_arena_event(int64_t action, int64_t slot, int64_t bytes, int64_t detail) {
    bool is_tagged = action == ARENA_ACTION_ALLOC || action == ARENA_ACTION_DEFRAG_BEGIN;
    add(TABLE_ARENA_ROWS, &(arena_row){tracks.arena, pass_time(), sequence++, action,
                                       slot < 0 ? CELL_NULL : slot * SLOT_BYTES, bytes, detail,
                                       is_tagged ? any_name() : CELL_NULL, CELL_NULL});
}

static void make_arena(int64_t slots) {
    slot_count = slots;
    is_held = calloc((size_t)slots, sizeof *is_held);
    if (is_held == NULL) {
        abort();
    }
    add_arena_event(ARENA_ACTION_RESERVE, 0, slots * SLOT_BYTES, CELL_NULL);
}

static void toggle_block(int64_t slot) {
    is_held[slot] = !is_held[slot];
    add_arena_event(is_held[slot] ? ARENA_ACTION_ALLOC : ARENA_ACTION_FREE, slot,
                    is_held[slot] ? 256 * random_magnitude(8) : CELL_NULL, CELL_NULL);
}

static void add_defrag(void) {
    add_arena_event(ARENA_ACTION_FAIL, -1, slot_count * SLOT_BYTES / 4, CELL_NULL);
    add_arena_event(ARENA_ACTION_DEFRAG_BEGIN, -1, CELL_NULL, CELL_NULL);
    for (int tries = 0; tries < 40; tries++) {
        int64_t from = random_below(slot_count);
        if (is_held[from] && !is_held[from / 2]) {
            add_arena_event(ARENA_ACTION_MOVE, from, CELL_NULL, from / 2 * SLOT_BYTES);
            is_held[from] = false;
            is_held[from / 2] = true;
        }
    }
    add_arena_event(ARENA_ACTION_DEFRAG_END, -1, CELL_NULL, 1);
}

/* Returns how long its work takes on the device, which starts at `device_ns`. */
static int64_t add_launch(const char *call) {
    int64_t start_ns = now_ns;
    add(TABLE_CALL_ROWS, &(call_row){tracks.host, start_ns, pass_time() - start_ns,
                                     store_name(trace, call), ++correlation});
    device_ns = (device_ns > now_ns ? device_ns : now_ns) + 500;
    return 1000 + random_magnitude(14);
}

static void add_kernel(int64_t duration_ns, int64_t graph, int64_t node) {
    add(TABLE_KERNEL_ROWS, &(kernel_row){tracks.streams[0], device_ns, duration_ns, any_name(),
                                         correlation, 1, graph, node});
    device_ns += duration_ns;
}

static void add_stage(int64_t run, int stage) {
    int64_t stage_ns = pass_time();
    for (int i = 0; i < KERNELS_PER_STAGE; i++) {
        int64_t start_ns = pass_time();
        toggle_block(random_below(slot_count));
        add_kernel(add_launch("cudaLaunchKernel"), CELL_NULL, CELL_NULL);
        toggle_block(random_below(slot_count));
        add(TABLE_RANGE_ROWS, &(range_row){tracks.ranges, start_ns, pass_time() - start_ns,
                                           any_name(), 0, CELL_NULL});
    }
    add(TABLE_RANGE_ROWS,
        &(range_row){tracks.stages, stage_ns, pass_time() - stage_ns, names[stage], 0, run});
}

static void add_samples(int64_t start_ns) {
    double length = (double)(now_ns - start_ns);
    double busy = length * (double)random_below(100) / 100;
    add(TABLE_HARDWARE_ROWS, &(hardware_row){tracks.streams[0], start_ns, now_ns - start_ns,
                                             store_name(trace, "sampler"), busy, length, busy,
                                             length, busy, length, busy, length, busy, busy / 4e6});
    add(TABLE_COUNTER_ROWS, &(counter_row){tracks.host, now_ns, names[0], busy});
}

static void add_step(int64_t run) {
    int64_t start_ns = pass_time();
    int64_t copy_ns = add_launch("cudaMemcpyAsync");
    add(TABLE_COPY_ROWS, &(copy_row){tracks.streams[1], device_ns, copy_ns,
                                     store_name(trace, "[CUDA memcpy Host-to-Device]"), correlation,
                                     copy_ns * 10, run % 2, CELL_NULL, CELL_NULL});
    for (int stage = 0; stage < STAGES_PER_STEP; stage++) {
        add_stage(run, stage);
    }
    int64_t node_ns = add_launch("cudaGraphLaunch");
    for (int64_t node = 1; node <= KERNELS_PER_STAGE; node++) {
        add_kernel(node_ns, 1 + run % 3, node);
    }
    add(TABLE_CALL_ROWS, &(call_row){tracks.host, now_ns, device_ns + 500 - now_ns,
                                     store_name(trace, "cudaStreamSynchronize"), ++correlation});
    now_ns = device_ns + 500;
    if (run % STEPS_PER_DEFRAG == 1) {
        add_defrag();
    }
    add(TABLE_RANGE_ROWS, &(range_row){tracks.runs, start_ns, pass_time() - start_ns,
                                       store_name(trace, "step"), CELL_NULL, run});
    add_samples(start_ns);
}

static void add_events(const char *shape, int64_t count) {
    bool is_blocks = strcmp(shape, "blocks") == 0;
    bool is_mixed = strcmp(shape, "mixed") == 0;
    if (is_blocks || is_mixed) {
        make_arena(is_blocks ? count / 5 + 1 : MIXED_SLOTS);
    }
    for (int64_t run = 1; events < count; run++) {
        if (is_mixed) {
            add_step(run);
        } else if (is_blocks) {
            toggle_block(2 * run < slot_count ? 2 * run : random_below(slot_count));
        } else {
            int64_t start_ns = pass_time();
            now_ns += random_magnitude(20);
            add(TABLE_RANGE_ROWS,
                &(range_row){tracks.ranges, start_ns, now_ns - start_ns, any_name(), 0, CELL_NULL});
        }
    }
}

int main(int count, char **arguments) {
    failure error = {.message = "arguments: ranges|blocks|mixed COUNT rows|packed FILE"};
    trace = count == 5 ? store_create(arguments[4], true, &error) : NULL;
    if (trace != NULL) {
        if (strcmp(arguments[3], "packed") == 0) {
            store_use_packed_layout(trace);
        }
        for (int i = 0; i < NAME_COUNT; i++) {
            char text[32];
            (void)snprintf(text, sizeof text, "layer_%d", i);
            names[i] = store_name(trace, text);
        }
        store_shape(trace, &(shape_row){0, 128, 1, 1, 256, 1, 1, 32, 0});
        make_tracks();
        add_events(arguments[1], strtoll(arguments[2], NULL, 10));
        store_set_meta(trace, "source", "recorded");
        store_set_meta_integer(trace, "end_ns", pass_time());
    }
    bool written = trace != NULL && store_finish(trace, &error);
    store_close(trace);
    if (!written) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    return written ? 0 : 2;
}
