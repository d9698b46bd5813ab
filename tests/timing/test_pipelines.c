/* pipeline and stages, on traces worked out by hand. */
#include "tests/support/trace_builder.h"

#define RUNS "SELECT name, runs, time, num_funcs, samples FROM report"
#define STAGES "SELECT pipeline, name, count, time, self_time FROM report"
#define THREADS "active_threads_numerator, active_threads_denominator, active_threads"
#define MEMORY "SELECT name, num_allocs, memory_total, memory_current, memory_peak FROM report"

/* Two frames that overlap, on two threads, and a third that never ends. */
static void write_video(void) {
    write_trace(
        "t.db",
        "with domain=video; run 0 100 video run=1; run 60 140 video run=2; run 300 - video run=3;"
        "stage 10 40 decode 0 1; stage 20 10 parse 1 1; stage 30 40 filter 0 1 thread=2;"
        "stage 70 60 decode 0 2; stage 130 60 filter 0 2 thread=2; stage 310 5 decode 0 3;"
        "with domain=audio; run 400 50 audio run=4; async_stage 405 30 play - 4;"
        "with domain=-; range 0 500 ignored 0;"
        "alloc 5 0 1; alloc 12 100 10; alloc 25 200 100; free 28 200; alloc 35 200 20 thread=2;"
        "alloc 80 300 1000 thread=2; alloc 90 5000 4; free 95 100; alloc 250 6000 7");
}

static void marked_runs_overlap_across_threads(void **state) {
    (void)state;
    write_video();
    assert_report("pipeline t.db", RUNS, "video|2|240|3|6\naudio|1|50|1|1");
    assert_report("pipeline t.db",
                  "SELECT unfinished, median, p99, runs_per_second + 0.0, first_func_id, " THREADS
                  " FROM report",
                  "1|120|139.6|10000000|0|205|185|1.10810811\n0|50|50|20000000|3|null|null|null");
    assert_report("stages t.db",
                  "SELECT name, id, count, time, self_time, share, active_threads FROM report",
                  "decode|0|3|105|95|0.416666667|1\nfilter|2|2|100|100|0.416666667|1\n"
                  "parse|1|1|10|10|0.0416666667|1\nplay|3|1|30|30|0.6|null");
}

static void allocations_count_where_their_thread_is_inside_a_run(void **state) {
    (void)state;
    write_video();
    assert_report("pipeline t.db", MEMORY, "video|5|135|25|111\naudio|0|0|0|0");
    assert_report("stages t.db --run video", MEMORY,
                  "decode|2|14|4|14\nfilter|1|20|20|20\nparse|1|100|0|100");
    assert_report("pipeline t.db --skip-runs 1", MEMORY, "video|1|4|4|4");
}

static void warm_up_and_filters_leave_runs_out(void **state) {
    (void)state;
    write_video();
    assert_report("pipeline t.db --skip-runs 1", RUNS, "video|1|140|2|3");
    assert_report("stages t.db --skip-runs 1", STAGES,
                  "video|decode|2|65|65\nvideo|filter|1|60|60");
    assert_report("pipeline t.db --run audio", RUNS, "audio|1|50|1|1");
    assert_report("pipeline t.db --from 50ns --to 100ns --skip-runs 1", RUNS, "video|1|140|1|1");
    assert_report("stages t.db --to 15ns", STAGES, "video|decode|1|40|30");
    assert_error("warplog report pipeline t.db --run vidoe", "no range is called 'vidoe'");
    assert_error("warplog report stages t.db --skip-runs -1", "--skip-runs must be at least 0");
}

#define TRAINING                                                                                   \
    "range 0 1000 main 0; range 100 100 '%s#1' 1; range 110 30 forward 2; range 300 100 '%s#2' 1;" \
    "range 310 40 forward 2; range 320 10 'aten::mm, seq = 4' 3; range 250 10 between 1;"          \
    "with thread=2; range 130 50 backward 0; range 500 10 late 0; call 135 1 cudaLaunchKernel 1;"  \
    "call 390 1 cudaLaunchKernel 2; call 450 1 cudaLaunchKernel 3; range 120 5 foreign 0 "         \
    "process=2;"                                                                                   \
    "with device=0 thread=-; kernel 600 7 k 1; kernel 610 20 k 2; kernel 700 300 k 3"

static void other_threads_join_a_named_run_by_time(void **state) {
    (void)state;
    write_trace("t.db", format_text(TRAINING, "ProfilerStep", "ProfilerStep"));
    assert_report("pipeline t.db", "SELECT name, runs, time, gpu_time, " THREADS " FROM report",
                  "ProfilerStep|2|200|27|120|110|1.09090909");
    assert_report("stages t.db", "SELECT name, count, time, self_time, gpu_time FROM report",
                  "forward|2|70|60|0\nbackward|1|50|50|7\naten::mm|1|10|10|0");
    assert_report("pipeline t.db --exact-names --skip-runs 1", RUNS, "ProfilerStep#2|1|100|2|2");
    assert_report("pipeline t.db --run forward", RUNS, "forward|2|70|2|2");
    assert_contains(run_ok("warplog report pipeline t.db 2>&1"), "a range called 'ProfilerStep'");
}

static void outermost_ranges_are_runs_of_their_own_thread(void **state) {
    (void)state;
    write_trace("t.db",
                format_text(TRAINING "; range 900 10 library 0 domain=NCCL thread=1 device=-",
                            "step", "step"));
    assert_report("pipeline t.db", "SELECT name, runs, num_funcs, samples, gpu_time FROM report",
                  "main|1|5|7|0\nbackward|1|0|0|7\nlate|1|0|0|0\nforeign|1|0|0|0");
    assert_contains(run_ok("warplog report stages t.db 2>&1"), "an outermost range");
    write_trace("t.db", "async_range 0 50 frame; async_range 10 20 frame");
    assert_report("pipeline t.db", RUNS, "frame|2|70|0|0");
}

static void a_range_around_a_run_is_no_stage_of_it(void **state) {
    (void)state;
    write_trace("t.db", "range 0 90 epoch 0; range 0 50 \"it\" 1; range 0 50 all 2");
    assert_report("stages t.db --run '\"it\"'", STAGES, "\"it\"|all|1|50|50");
}

static void a_profile_adds_up_and_has_no_figures_under_a_time_filter(void **state) {
    (void)state;
    write_trace("t.db", "profile 10 blur - 4 2 10 30 1000 60 30 2 64 0 48; profile 10 blur x 5 - - "
                        "- 250 9 3 2 64 0 48;"
                        "profile 20 blur - 4 2 5 10 600 20 10 1 32 8 48; profile 20 blur x 5 - - - "
                        "150 3 1 1 32 8 48");
    assert_report("pipeline t.db",
                  "SELECT name, runs, time, num_funcs, first_func_id, samples, active_threads, "
                  "memory_total, memory_current, memory_peak, median FROM report",
                  "blur|15|1600|2|4|40|2|96|8|48|null");
    assert_report("stages t.db --run blur",
                  "SELECT pipeline, name, id, time, share, active_threads FROM report",
                  "blur|x|5|400|0.25|3");
    assert_report("pipeline t.db --from 15ns", RUNS, "blur|null|null|2|null");
    assert_report("pipeline t.db --skip-runs 1", "SELECT count(*) FROM warnings", "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(marked_runs_overlap_across_threads),
        SCRATCH_TEST(allocations_count_where_their_thread_is_inside_a_run),
        SCRATCH_TEST(warm_up_and_filters_leave_runs_out),
        SCRATCH_TEST(other_threads_join_a_named_run_by_time),
        SCRATCH_TEST(outermost_ranges_are_runs_of_their_own_thread),
        SCRATCH_TEST(a_range_around_a_run_is_no_stage_of_it),
        SCRATCH_TEST(a_profile_adds_up_and_has_no_figures_under_a_time_filter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
