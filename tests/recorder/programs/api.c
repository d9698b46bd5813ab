/* Each part of <warplog.h>, used as intended. */
#include "tests/recorder/programs/scenario.h"

#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warplog.h>

static void arena_calls(void) {
    warplog_name tag = warplog_intern("tag");
    warplog_arena pool = warplog_arena_create("pool", 3);
    warplog_arena_reserve(pool, 1000, 500);
    warplog_arena_resize(pool, 1000, 600);
    warplog_arena_alloc(pool, 1100, 64, tag);
    warplog_checkpoint checkpoint = warplog_arena_checkpoint(pool);
    warplog_arena_alloc_detailed(pool, 1200, 128, 0, 100, 7);
    warplog_arena_rollback(pool, checkpoint);
    warplog_arena_fail(pool, 4096, tag);
    warplog_defrag_begin(pool, warplog_intern("slide"));
    warplog_defrag_move(pool, 1100, 1000);
    warplog_defrag_end(pool, true);
    warplog_arena_free(pool, 1000);
    warplog_arena_reset(pool);
    warplog_arena_release(pool, 1000);

    warplog_arena twin = warplog_arena_create_with_layout("pool", 3, WARPLOG_OPAQUE);
    warplog_arena_set_capacity(twin, 1 << 20);
    warplog_arena_destroy(twin);
}

static warplog_run shared_run;
static warplog_stage shared_stage;

static void finish_elsewhere(int number) {
    (void)number;
    warplog_thread_name("finisher");
    warplog_stage_begin(shared_run, warplog_intern("encode"));
    warplog_stage_end();
    warplog_async_stage_end(shared_stage);
    warplog_pipeline_end(shared_run);
}

static void pipeline_calls(void) {
    warplog_name frames = warplog_intern("frames");
    shared_run = warplog_pipeline_begin(frames);
    warplog_run second = warplog_pipeline_begin(frames);
    warplog_pipeline_number(second, 42);
    warplog_stage_begin(second, warplog_intern("outer"));
    warplog_stage_begin(second, warplog_intern("inner"));
    warplog_stage_end();
    warplog_stage_end();
    shared_stage = warplog_async_stage_begin(shared_run, warplog_intern("upload"));
    on_threads(1, finish_elsewhere);
    warplog_pipeline_end(second);
}

static void measurements(void) {
    warplog_counter(warplog_intern("queue"), 2.5);
    warplog_work(1, 1e9);
    warplog_problem(warplog_intern("lost samples"), warplog_intern("why"), 3);
    warplog_api_call(warplog_intern("cudaStreamSynchronize"), 30, 40);
    warplog_graph_timing timing = WARPLOG_GRAPH_TIMING_INIT;
    timing.graph = warplog_intern("step");
    timing.start_ns = 10;
    timing.duration_ns = 20;
    warplog_graph_record(&timing);
    warplog_hardware_sample sample = WARPLOG_HARDWARE_SAMPLE_INIT;
    sample.source = warplog_intern("meter");
    sample.joules = 1.5;
    warplog_hardware_record(&sample);
}

/* Prints bounds on the stage's length, by another clock. */
static void timed_stage(void) {
    warplog_name name = warplog_intern("nap");
    int64_t outer = monotonic_ns();
    warplog_stage_begin(0, name);
    int64_t inner = monotonic_ns();
    sleep_ns(30 * MILLISECOND);
    inner = monotonic_ns() - inner;
    warplog_stage_end();
    outer = monotonic_ns() - outer;
    printf("%lld * 0.999 AND %lld * 1.001", (long long)inner, (long long)outer);
}

static void odd_names(void) {
    static char endless[20000];
    memset(endless, 'x', sizeof endless - 1);
    const char *const names[] = {"", "'); DROP TABLE names; --", "caf\xC3\xA9", "bad\xFF", endless};
    for (int i = 0; i < 5; i++) {
        EXPECT(warplog_intern(names[i]) == warplog_intern(names[i]));
        warplog_counter(warplog_intern(names[i]), i);
    }
}

static void many_names(void) {
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", i);
        warplog_counter(warplog_intern(name), i);
    }
}

static void open_flush_close(void) {
    warplog_name step = warplog_intern("step");
    warplog_arena early = warplog_arena_create("early", WARPLOG_HOST);
    warplog_arena_reserve(early, 4096, 1024);
    warplog_arena_alloc(early, 4096, 16, 0);
    warplog_counter(step, 0);
    EXPECT(!warplog_is_recording() && warplog_now() == WARPLOG_UNKNOWN);

    errno = EDOM;
    EXPECT(warplog_open("first.db", NULL) == 0);
    EXPECT(warplog_open("other.db", NULL) == -EALREADY);
    warplog_arena_alloc(early, 4112, 32, 0);
    warplog_counter(step, 1);
    EXPECT(warplog_flush() == 0 && errno == EDOM);
    EXPECT(wait(NULL) == -1 && errno == ECHILD);
    shell("test \"$(sqlite3 first.db 'SELECT sum(value) FROM counters')\" = 1.0");
    EXPECT(warplog_close() == 0);
    EXPECT(access("first.db-wal", F_OK) != 0 && access("first.db-spool", F_OK) != 0);
    warplog_counter(step, 2);

    EXPECT(warplog_open("first.db", NULL) == -EEXIST);
    EXPECT(warplog_open("missing/t.db", NULL) == -ENOENT);
    EXPECT(warplog_open(NULL, NULL) == -EINVAL);
    EXPECT(warplog_open("second.db", NULL) == 0);
    warplog_counter(step, 3);
}

static void open_own(void) {
    warplog_options options = {.size = sizeof options, .overwrite = true};
    EXPECT(warplog_open("own.db", &options) == 0);
    warplog_counter(warplog_intern("step"), 1);
    EXPECT(warplog_close() == 0);
    warplog_counter(warplog_intern("step"), 2);
}

const scenario scenarios[] = {
    SCENARIO(arena_calls),      SCENARIO(pipeline_calls), SCENARIO(measurements),
    SCENARIO(timed_stage),      SCENARIO(odd_names),      SCENARIO(many_names),
    SCENARIO(open_flush_close), SCENARIO(open_own),       {0},
};
