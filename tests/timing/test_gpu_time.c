/* kernels, copies, api, ranges, gpu, launches and hardware, on traces worked out by hand. */
#include "tests/support/trace_builder.h"

static void durations_have_exact_quantiles(void **state) {
    (void)state;
    write_trace("t.db", "kernel 0 10 add; kernel 20 40 add; kernel 70 20 add; kernel 100 30 add;"
                        "kernel 200 300 once; kernel 600 - add; call 0 7 cudaFree");
    assert_report("kernels t.db", "SELECT * FROM report",
                  "once|1|300|0.75|300|300|300|300|300|300|null|0\n"
                  "add|4|100|0.25|25|25|38.5|39.7|10|40|12.9099445|1");
    assert_report("kernels t.db --from 20ns --to 100ns", "SELECT name, count, total FROM report",
                  "add|2|60");
    assert_report("api t.db", "SELECT name, count, total, share FROM report", "cudaFree|1|7|1");
}

static void bandwidth_is_of_the_copies_with_both_size_and_time(void **state) {
    (void)state;
    write_trace("t.db",
                "copy 0 100 in bytes=1000 pageable=1; copy 200 300 in bytes=7000 pageable=0;"
                "copy 600 50 in; copy 700 - in bytes=9; copy 800 5 unsized");
    assert_report("copies t.db",
                  "SELECT name, count, bytes, bandwidth + 0.0, pageable_bytes FROM report",
                  "in|3|8000|2e+10|1000\nunsized|1|null|null|null");
}

static void ranges_fold_counters_and_gain_what_their_thread_launched(void **state) {
    (void)state;
    write_trace("t.db",
                "range 0 100 step#1 0; range 10 20 layer_1 1; range 100 100 step#2 0;"
                "range 20 90 straddles 0 domain=other; range 300 - open 0;"
                "call 10 5 cudaLaunchKernel 1; call 30 5 cudaMemcpyAsync 2;"
                "call 100 5 cudaGraphLaunch 3; call 15 5 cudaLaunchKernel 4 thread=2;"
                "call 12 5 cudaLaunchKernel 1 process=2;"
                "with device=0 thread=-; kernel 500 1 k 1; copy 510 20 c 2; kernel 540 100 k 3;"
                "kernel 640 200 k 3; kernel 900 4000 k 4; kernel 500 50000 k 1 process=2");
    assert_report("ranges t.db", "SELECT name, count, total, unfinished, gpu_time FROM report",
                  "step|2|200|0|321\nstraddles|1|90|0|320\nlayer_1|1|20|0|1\nopen|0|null|1|null");
    assert_report("ranges t.db --exact-names --to 100ns",
                  "SELECT name, gpu_time FROM report WHERE name LIKE 'step%'", "step#1|21");
    assert_report("ranges t.db --from 20ns --to 21ns", "SELECT name, gpu_time FROM report",
                  "straddles|320");
    write_trace("t.db", "range 0 100 alone 0");
    assert_report("ranges t.db", "SELECT gpu_time FROM report", "null");
}

#define GPU                                                                                        \
    "SELECT device, span, busy, idle, compute, communication, overlap, copy, kernels FROM report"

static void gpu_times_are_unions(void **state) {
    (void)state;
    write_trace("t.db",
                "with device=0; kernel 100 50 a; kernel 120 50 b stream=2; kernel 160 40 NCCL_sum;"
                "copy 190 30 c; graph 300 50 source=whole; kernel 400 0 instant;"
                "graph 0 900 own source=program; kernel - - lost;"
                "kernel 0 10 a device=1 process=2; range 110 20 part 0; range 210 100 part 0");
    assert_report("gpu t.db", GPU, "0|300|170|130|120|40|10|30|4\n1|10|10|0|10|0|0|0|1");
    assert_report("gpu t.db --from 140ns --to 320ns", GPU, "0|180|100|80|50|40|10|30|1");
    assert_report("gpu t.db --within part", GPU, "0|120|40|80|30|0|0|10|1");
    assert_report("gpu t.db --device 1", "SELECT device, utilization FROM report", "1|1");
}

static void launches_have_call_queue_and_run_times(void **state) {
    (void)state;
    write_trace("t.db",
                "call 0 10 cudaLaunchKernel 1; call 20 30 cudaLaunchKernel 2;"
                "call 60 20 cudaLaunchKernel 3; with device=0;"
                "kernel 14 6 k 1; kernel 45 100 k 2; kernel 180 14 k 3; kernel 300 5 orphan 9");
    assert_report("launches t.db",
                  "SELECT name, count, called, call_mean, queued, queue_mean, queue_max, run_mean "
                  "FROM report",
                  "k|3|3|20|2|52|100|40\norphan|1|0|null|null|null|null|5");
}

static void hardware_figures_are_ratios_of_sums_from_one_source(void **state) {
    (void)state;
    write_trace("t.db", "with device=0;"
                        "hardware 0 100 'PM sampling' 32 32 10 100 1 2 5 10 600;"
                        "hardware 100 100 'PM sampling' 16 96 50 200 8 8 - 10 400;"
                        "hardware 0 900 GPM dram_moved=1 dram_possible=1;"
                        "hardware 0 2000000000 NVML joules=50;"
                        "with device=1; hardware 0 1000000000 NVML joules=4; work 5 6; work 6 2");
    assert_report("hardware t.db",
                  "SELECT device, simd_utilization, memory_bandwidth_utilization, cache_efficiency,"
                  " energy_efficiency, sm_activity, joules, mean_watts FROM report",
                  "0|0.375|0.2|0.9|20|0.5|50|25\n1|null|null|null|2|null|4|4");
    assert_report("hardware t.db", "SELECT sources FROM report WHERE device = 1",
                  "energy_efficiency: declared operations over joules; joules: NVML");
    query("t.db", "INSERT INTO names VALUES (900, 'cache_efficiency'), (901, 'no privileges');"
                  "INSERT INTO hardware_gap_rows VALUES (1, 1, 900, 901)");
    assert_contains(query_report("hardware t.db", "SELECT missing FROM report WHERE device = 1"),
                    "; cache_efficiency: no privileges");
}

static void an_empty_trace_gives_no_rows(void **state) {
    (void)state;
    one_layout_only();
    write_trace("t.db", "");
    assert_string_equal(
        run_ok(
            "for report in kernels copies api ranges gpu launches hardware graph "
            "graph-nodes pipeline stages idle advice; do "
            "warplog report $report t.db --format csv >>all.csv || exit 1; done; wc -l <all.csv"),
        "13\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(durations_have_exact_quantiles),
        SCRATCH_TEST(bandwidth_is_of_the_copies_with_both_size_and_time),
        SCRATCH_TEST(ranges_fold_counters_and_gain_what_their_thread_launched),
        SCRATCH_TEST(gpu_times_are_unions),
        SCRATCH_TEST(launches_have_call_queue_and_run_times),
        SCRATCH_TEST(hardware_figures_are_ratios_of_sums_from_one_source),
        SCRATCH_TEST(an_empty_trace_gives_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
