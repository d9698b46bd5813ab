/* CUDA capture on the stand-in driver and CUPTI. The programs are in scenarios.c. */
#include "recording.h"

static void check_work(void) {
    assert_sql("t.db",
               "SELECT name, duration_ns, device, stream, grid_x || grid_y || grid_z || block_x || "
               "block_y || block_z, registers, shared_bytes, graph, node FROM kernels ORDER BY 2",
               "void scale<float>(float*, int)|5000|0|7|123456|40|1024|null|null\n"
               "f|6000|0|7|123456|40|1024|null|null\n"
               "_Znot_a_symbol|7000|0|7|123456|40|1024|null|null");
    assert_sql(
        "t.db",
        "SELECT c.name, bytes, pageable, c.duration_ns, device, stream, a.name FROM copies c "
        "JOIN api_calls a USING (process, correlation) ORDER BY bytes",
        "[CUDA memcpy Host-to-Device]|100|1|300|0|7|cudaMemcpyAsync_ptsz\n"
        "[CUDA memcpy Device-to-Host]|200|0|300|0|7|cudaMemcpyAsync_ptsz\n"
        "[CUDA memcpy Peer-to-Peer]|300|0|400|1|9|cuMemcpyDtoDAsync\n"
        "[CUDA memset]|400|0|500|0|7|cudaMemset");
    assert_sql("t.db",
               "SELECT count(*), sum(thread = process), sum(name GLOB '*Get*') FROM api_calls",
               "11|11|0");
    assert_sql("t.db", "SELECT name, device, stream, duration_ns FROM waits ORDER BY correlation",
               "host for stream|1|9|900\nhost for device|0|null|900\nhost for device|0|null|900");
    assert_sql("t.db", "SELECT device, name, uuid, memory_bytes >> 30 FROM devices ORDER BY 1",
               "0|Stand-in A|GPU-ffeeddcc-bbaa-9988-7766-554433221100|80\n"
               "1|Stand-in B|GPU-ffeeddcc-bbaa-9988-7766-554433221101|80");
    assert_sql("t.db", "SELECT device, stream, priority, non_blocking FROM streams", "1|9|-3|1");
    assert_sql("t.db",
               "SELECT k.duration_ns FROM kernels k JOIN ranges r "
               "ON k.start_ns BETWEEN r.start_ns + 900000 AND r.start_ns + r.duration_ns - 900000",
               "5000");
    assert_sql("t.db", PROBLEMS, "");
}

static void every_kind_of_work_is_recorded_on_the_axis_of_nvtx(void **state) {
    (void)state;
    record("", "work");
    check_work();
}

static void so_it_is_by_a_cupti_with_no_filters_and_no_counters(void **state) {
    (void)state;
    record_with("WARPLOG_CUPTI=" STAND_INS "/libcupti_old.so", "", "cupti_scenario work", 0);
    check_work();
}

static void bad_times_drops_reused_names_and_wrapping_ids_are_survived(void **state) {
    (void)state;
    record("", "bad_records");
    assert_sql(
        "t.db",
        "SELECT name, start_ns IS NULL, duration_ns, correlation FROM kernels ORDER BY name",
        "(unnamed)|1|null|null\nagain|0|2|4294967297\nfirst|0|1|4294967295\nreversed|1|null|null");
    assert_sql("t.db", PROBLEMS, "bad timestamps|2\ndropped GPU records|12");
    assert_contains(run_command("warplog report t.db").err, "dropped GPU records");
}

static void a_wait_finds_its_event_in_a_buffer_that_comes_later(void **state) {
    (void)state;
    record("", "event_waits");
    assert_sql("t.db",
               "SELECT name, stream, correlation, event_device, event_stream, event_correlation "
               "FROM waits ORDER BY correlation",
               "stream for event|7|4|1|9|3\nhost for event|null|7|0|3|5\nhost for "
               "event|null|8|null|null|null\nhost for stream|7|9|null|null|null");
    assert_sql("t.db", PROBLEMS, "");
}

static void threads_fill_many_buffers(void **state) {
    (void)state;
    record("", "many_threads");
    assert_sql("t.db",
               "SELECT k.name, count(*), count(DISTINCT thread) FROM kernels k "
               "JOIN api_calls USING (correlation) GROUP BY 1",
               "a|10000|1\nb|10000|1\nc|10000|1");
    assert_sql("t.db", PROBLEMS, "");
}

static void a_step_of_the_wall_clock_is_named_and_undone(void **state) {
    (void)state;
    record("", "clock_step");
    assert_sql("t.db",
               "SELECT name FROM kernels k JOIN ranges r USING (name) "
               "WHERE k.start_ns BETWEEN r.start_ns AND r.start_ns + r.duration_ns ORDER BY name",
               "before\njust after\nlater");
    assert_sql("t.db", PROBLEMS, "clock steps|1");
}

static void a_kill_loses_only_what_was_withheld(void **state) {
    (void)state;
    record_with("", "", "cupti_scenario killed", 137);
    assert_sql("t.db", KERNELS, "delivered|1000");
    assert_sql("t.db", "SELECT bytes FROM arena_events", "512");
    assert_sql("t.db", PROBLEMS, "GPU records lost at the end|1\nunclean end|1");
}

#define CALLS_AND_ALLOCATIONS "SELECT count(*), (SELECT count(*) FROM arena_events) FROM api_calls"

static void a_hung_kernel_does_not_hide_finished_work(void **state) {
    (void)state;
    record_with("KILLED=1", "", "cupti_scenario stalled", 137);
    assert_sql("t.db", KERNELS, "finished|2000");
    assert_sql("t.db", CALLS_AND_ALLOCATIONS, "3|1");
}

static void a_slow_kernel_keeps_its_times_and_nothing_comes_twice(void **state) {
    (void)state;
    record("", "stalled");
    assert_sql("t.db", KERNELS, "finished|2000\nslow|1000");
    assert_sql("t.db", CALLS_AND_ALLOCATIONS, "3|1");
    assert_sql("t.db", PROBLEMS, "");
}

static void a_hang_timeout_stores_the_hung_kernel_too(void **state) {
    (void)state;
    record_with("", "--hang-timeout 50ms", "cupti_scenario hung", 137);
    assert_sql("t.db", KERNELS, "finished|2000\nhung|null");
    assert_contains(query("t.db", PROBLEMS), "stalled GPU work|1");
}

static void work_that_finishes_during_the_exit_keeps_its_times(void **state) {
    (void)state;
    record("", "running_at_exit");
    assert_sql("t.db", KERNELS, "last|1000");
    assert_sql("t.db", PROBLEMS, "");
}

static void a_forked_child_leaves_cupti_alone(void **state) {
    (void)state;
    record_with("STAND_IN_FAULTS=slow_nvml", "", "cupti_scenario forks", 0);
    assert_sql("t.db", KERNELS, "after|1000\nbefore|1000");
    assert_sql("t.db", "SELECT name FROM marks", "child");
    assert_sql("t.db", PROBLEMS, "");
}

static void a_tool_that_takes_the_buffers_is_named(void **state) {
    (void)state;
    assert_contains(record_with("", "", "cupti_scenario taken_over", 0), "took CUPTI's records");
    assert_sql("t.db", KERNELS, "ours|1000");
    assert_sql("t.db", PROBLEMS, "rival profiler|1");
    assert_contains(record_with("", "", "cupti_scenario taken_over_while_busy", 0),
                    "took CUPTI's records");
}

static void memory_becomes_arenas(void **state) {
    (void)state;
    record("", "memory");
    assert_report(
        "arena t.db",
        "SELECT name, device, total_allocations, current_bytes_allocated, peak_bytes_allocated, "
        "capacity, failed_allocations FROM report ORDER BY name",
        "device heap|0|2|300|1000|null|3\nmanaged memory|0|1|128|128|null|0\n"
        "mapped memory|1|3|256|768|null|1\nmemory pool 1|0|2|1024|3072|2048|0\n"
        "memory pool 2|0|1|0|512|0|0\npinned memory|null|1|64|64|null|1");
    assert_report("arena t.db", "SELECT * FROM warnings", "");
    assert_sql("t.db", "SELECT bytes, tag FROM arena_events WHERE action = 'fail' ORDER BY bytes",
               "1000|cuMemAlloc_v2\n2000|cuMemAllocPitch_v2\n3000|cuMemAllocAsync\n"
               "4000|cuMemHostAlloc\n5000|cuMemCreate");
    assert_sql("t.db",
               "SELECT DISTINCT thread = process, layout FROM arena_events JOIN arenas USING "
               "(arena, process) "
               "WHERE action IN ('alloc', 'free', 'fail')",
               "1|opaque");
}

static void allocations_get_the_stacks_of_their_calls(void **state) {
    (void)state;
    record("--stacks", "memory");
    assert_sql("t.db",
               "SELECT action, count(*), sum(stack LIKE '% main%' AND stack NOT LIKE '%libcupti%') "
               "FROM arena_events WHERE name = 'device heap' GROUP BY 1",
               "alloc|2|1\nfail|3|3\nfree|1|null");
}

static void check_graph(const char *busy) {
    assert_sql("t.db", "SELECT name, count(*), sum(operations) FROM graph_launches GROUP BY 1",
               "decode|3|15");
    assert_sql("t.db", "SELECT name, count(*) FROM api_calls GROUP BY 1",
               "cudaGraphLaunch|3\ncudaStreamSynchronize|3");
    assert_report("graph t.db", "SELECT name, launches FROM report", "decode|3");
    assert_report("gpu t.db", "SELECT busy FROM report", busy);
}

static void nodes_keep_their_ranges_even_from_before_the_window(void **state) {
    (void)state;
    record("--capture-range replay", "graphs");
    assert_sql("t.db",
               "SELECT name, ranges, count(*) FROM kernels JOIN graph_nodes USING (process, node) "
               "GROUP BY 1, 2",
               "first|model/block/attention|3\nsecond|model|3");
    assert_contains(run_ok("warplog report graph-nodes t.db --format csv"),
                    "model/block/attention");
    check_graph("6000");
}

static void whole_graphs_count_once_and_as_busy_time(void **state) {
    (void)state;
    record("--graphs whole", "graphs");
    assert_sql("t.db", KERNELS, "");
    check_graph("12000");
}

#define NAMES_IN(view) "SELECT name, count(*) FROM " view " GROUP BY name"
#define ALLOCATIONS "SELECT count(*) FROM arena_events"

static void the_profiler_api_opens_the_window(void **state) {
    (void)state;
    record("--capture-range cudaProfilerApi", "profiler_api");
    assert_sql("t.db", NAMES_IN("kernels"), "inside|2");
    assert_sql("t.db", NAMES_IN("ranges"), "inside|2");
    assert_sql("t.db", NAMES_IN("counters WHERE device IS NULL"), "inside|2");
    assert_sql("t.db", ALLOCATIONS, "5");
    assert_sql("t.db", PROBLEMS, "");

    record("", "profiler_api");
    assert_sql("t.db", NAMES_IN("kernels"), "before|1\ninside|2\noutside|2");
}

static void a_range_of_any_kind_opens_the_window(void **state) {
    (void)state;
    record("--capture-range wanted", "named_range");
    assert_sql("t.db", NAMES_IN("kernels"), "ends later|1\npushed|2\nstaged|1\nstarted|1");
    assert_sql("t.db", NAMES_IN("ranges"), "pushed|2\nstaged|1\nstarted|1\nwanted|3");
    assert_sql("t.db", ALLOCATIONS, "7");
    assert_sql("t.db", PROBLEMS, "");

    record("--capture-range mistyped", "named_range");
    assert_sql("t.db", NAMES_IN("kernels"), "");
    assert_sql("t.db", ALLOCATIONS, "7");
    assert_sql("t.db", PROBLEMS, "capture window never opened|1");
}

static void delay_and_duration_limit_timing_but_not_memory(void **state) {
    (void)state;
    record("--delay 200ms --duration 400ms", "delayed");
    assert_sql("t.db", "SELECT count(*) FROM ranges WHERE start_ns NOT BETWEEN 2e8 AND 6e8", "0");
    assert_sql("t.db", "SELECT count(*) FROM kernels WHERE start_ns < 1.99e8 OR name = 'after'",
               "0");
    /* Whatever the program did inside the window is there. */
    assert_sql(
        "t.db",
        "SELECT abs((SELECT count(*) FROM ranges) - sum(start_ns BETWEEN 2e8 AND 6e8)) <= 1, "
        "max(start_ns) > 6e8, (SELECT count(*) FROM kernels) > 0 OR sum(start_ns < 5e8) < 20 "
        "FROM arena_events",
        "1|1|1");
}

static void options_that_make_no_sense_are_refused(void **state) {
    (void)state;
    assert_error("warplog record --graphs some -- true", "--graphs");
    assert_error("warplog record --duration 0s -- true", "--duration");
    assert_error("warplog record --capture-range '' -- true", "--capture-range");
    assert_error("warplog record --counter-interval 1ns -- true", "--counter-interval");
    assert_error("warplog record --no-cuda --counters -- true", "--no-cuda");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_kind_of_work_is_recorded_on_the_axis_of_nvtx),
        SCRATCH_TEST(so_it_is_by_a_cupti_with_no_filters_and_no_counters),
        SCRATCH_TEST(bad_times_drops_reused_names_and_wrapping_ids_are_survived),
        SCRATCH_TEST(a_wait_finds_its_event_in_a_buffer_that_comes_later),
        SCRATCH_TEST(threads_fill_many_buffers),
        SCRATCH_TEST(a_step_of_the_wall_clock_is_named_and_undone),
        SCRATCH_TEST(a_kill_loses_only_what_was_withheld),
        SCRATCH_TEST(a_hung_kernel_does_not_hide_finished_work),
        SCRATCH_TEST(a_slow_kernel_keeps_its_times_and_nothing_comes_twice),
        SCRATCH_TEST(a_hang_timeout_stores_the_hung_kernel_too),
        SCRATCH_TEST(work_that_finishes_during_the_exit_keeps_its_times),
        SCRATCH_TEST(a_forked_child_leaves_cupti_alone),
        SCRATCH_TEST(a_tool_that_takes_the_buffers_is_named),
        SCRATCH_TEST(memory_becomes_arenas),
        SCRATCH_TEST(allocations_get_the_stacks_of_their_calls),
        SCRATCH_TEST(nodes_keep_their_ranges_even_from_before_the_window),
        SCRATCH_TEST(whole_graphs_count_once_and_as_busy_time),
        SCRATCH_TEST(the_profiler_api_opens_the_window),
        SCRATCH_TEST(a_range_of_any_kind_opens_the_window),
        SCRATCH_TEST(delay_and_duration_limit_timing_but_not_memory),
        SCRATCH_TEST(options_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
