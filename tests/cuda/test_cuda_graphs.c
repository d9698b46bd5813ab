/* <warplog_cuda.h> and the CUDA sample on the stand-in runtime. Durations are powers of two in
 * milliseconds, or small multiples, so that they pass through a float exactly. */
#include "tests/support/support.h"

#define LAUNCHES "SELECT name, count(*) FROM graph_launches GROUP BY name"
#define LOSSES "SELECT detail, sum(count) FROM problems GROUP BY detail"

static void need_toolkit(void) {
#ifndef HAVE_CUDA
    skip();
#endif
}

static void record(const char *scenario) {
    need_toolkit();
    run_ok("warplog record -o t.db -- graph_scenarios %s", scenario);
    assert_sql("t.db", "SELECT count(*) FROM graph_launches WHERE start_ns < launch_ns", "0");
}

static void launches_and_synchronizes_reach_the_report(void **state) {
    (void)state;
    record("basic");
    assert_report("graph t.db",
                  "SELECT name, launches, device_elapsed_ns, timed_scan_filter_invocations, "
                  "final_sync_misattributed_ns BETWEEN 0 AND device_elapsed_ns "
                  "FROM report ORDER BY name",
                  "long|3|375000000|15|1\nshort|100|12500000|500|1");
    assert_report("graph t.db",
                  "SELECT final_sync_misattributed_ns > 0 FROM report WHERE name = 'long'", "1");
    assert_sql("t.db", "SELECT name, count(*) FROM api_calls GROUP BY name",
               "cudaDeviceSynchronize|100\ncudaStreamSynchronize|1");
    /* Queued launches start when the one before ends, not when the host made them. */
    assert_sql("t.db",
               "SELECT max(start_ns) - min(start_ns) > 249999000 FROM graph_launches "
               "WHERE name = 'long'",
               "1");
    assert_sql("t.db", LOSSES, "");
}

static void no_event_is_made_without_a_recording(void **state) {
    (void)state;
    need_toolkit();
    run_ok("graph_scenarios not_recording");
}

static void a_full_pool_counts_launches_instead_of_waiting(void **state) {
    (void)state;
    record("full_pool");
    assert_sql("t.db", LAUNCHES, "g|4097");
    assert_sql("t.db", LOSSES, "too many were in flight, or CUDA gave no event|10");
}

static void a_stuck_stream_holds_up_neither_other_streams_nor_the_exit(void **state) {
    (void)state;
    record("stuck_stream");
    assert_sql("t.db", LAUNCHES, "moving|5000");
    assert_sql("t.db", LOSSES, "they were still running at the end|2");
}

static void launches_running_at_exit_are_recorded_once(void **state) {
    (void)state;
    record("running_at_exit");
    assert_sql("t.db", "SELECT duration_ns FROM graph_launches", "62500000\n62500000");
}

static void launches_running_at_close_are_recorded(void **state) {
    (void)state;
    need_toolkit();
    run_ok("graph_scenarios running_at_close");
    assert_sql("t.db", LAUNCHES, "g|2");
}

static void captures_are_left_alone(void **state) {
    (void)state;
    record("capture");
    assert_sql("t.db", LAUNCHES, "before|1\nbeside|3");
    assert_sql("t.db", LOSSES, "");
}

static void the_program_sees_its_own_errors_and_no_others(void **state) {
    (void)state;
    record("errors");
    assert_sql("t.db", LAUNCHES, "timed|1");
    assert_sql("t.db", LOSSES,
               "the device reported an error|3\ntoo many were in flight, or CUDA gave no event|2");
}

static void timing_resumes_after_a_device_reset(void **state) {
    (void)state;
    record("reset");
    assert_sql("t.db", LAUNCHES, "timed|2");
    assert_sql("t.db", LOSSES, "the device was reset, or failed, before they were read|2");
}

static void a_late_anchor_is_corrected_and_an_old_one_renewed(void **state) {
    (void)state;
    record("anchors");
    assert_sql("t.db", "SELECT start_ns - launch_ns FROM graph_launches WHERE name = 'late anchor'",
               "0");
    assert_sql("t.db", LOSSES, "");
}

static void threads_devices_and_translation_units_share_the_pools(void **state) {
    (void)state;
    record("threads");
    assert_sql("t.db",
               "SELECT name, device, duration_ns, count(*), count(DISTINCT thread), "
               "count(DISTINCT stream), sum(operations) FROM graph_launches GROUP BY 1, 2, 3",
               "first device|0|15625|200|4|4|1000\nown stream|1|62500|200|4|4|null\n"
               "second device|1|31250|200|4|4|1000");
    assert_sql("t.db", LOSSES, "");
}

static void the_sample_agrees_with_its_reports(void **state) {
    (void)state;
    need_toolkit();
    const char *printed = run_ok("warplog record -o t.db -- cuda_sample_on_stand_in");
    assert_report("defrag t.db",
                  "SELECT printf('100 steps verified, with %d defrag cycles that moved %d bytes\n',"
                  " successful_cycles, total_bytes_moved) FROM report WHERE total_cycles > 2",
                  printed);
    assert_report("arena t.db",
                  "SELECT device, total_allocations + failed_allocations, current_bytes_allocated, "
                  "capacity FROM report",
                  "0|101|0|2162688");
    assert_report("pipeline t.db", "SELECT name, runs, num_funcs FROM report", "step|100|3");
    assert_report("graph t.db", "SELECT name, launches, timed_scan_filter_invocations FROM report",
                  "scramble state|100|800");
    assert_sql("t.db", LOSSES, "");
}

static void the_sample_says_when_there_is_no_gpu(void **state) {
    (void)state;
    need_toolkit();
    need_program("warplog-sample-cuda");
    command_result result = run_command("CUDA_VISIBLE_DEVICES= warplog-sample-cuda");
    assert_int_equal(result.status, 77);
    assert_contains(result.err, "needs an NVIDIA GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(launches_and_synchronizes_reach_the_report),
        SCRATCH_TEST(no_event_is_made_without_a_recording),
        SCRATCH_TEST(a_full_pool_counts_launches_instead_of_waiting),
        SCRATCH_TEST(a_stuck_stream_holds_up_neither_other_streams_nor_the_exit),
        SCRATCH_TEST(launches_running_at_exit_are_recorded_once),
        SCRATCH_TEST(launches_running_at_close_are_recorded),
        SCRATCH_TEST(captures_are_left_alone),
        SCRATCH_TEST(the_program_sees_its_own_errors_and_no_others),
        SCRATCH_TEST(timing_resumes_after_a_device_reset),
        SCRATCH_TEST(a_late_anchor_is_corrected_and_an_old_one_renewed),
        SCRATCH_TEST(threads_devices_and_translation_units_share_the_pools),
        SCRATCH_TEST(the_sample_agrees_with_its_reports),
        SCRATCH_TEST(the_sample_says_when_there_is_no_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
