/* advice, on loops that each have one fault. */
#include "tests/support/trace_builder.h"

#define FINDINGS "SELECT finding, at_stake, count FROM report"

enum {
    US = 1000,
    STEP = 1000 * US
};

typedef struct {
    trace_builder *builder;
    int start, correlation;
} step;

/* Times are microseconds into the step. */
static void call(step *now, const char *name, int start, int length) {
    builder_add(now->builder, "call %d %d %s %d", now->start + start * US, length * US, name,
                ++now->correlation);
}

/* Work of the last call. */
static void work(step *now, const char *table, int start, int length, const char *name,
                 const char *more) {
    builder_add(now->builder, "%s %d %d %s %d %s device=0 thread=-", table, now->start + start * US,
                length * US, name, now->correlation, more);
}

static void launch(step *now, int called, int start, int length) {
    call(now, "cudaLaunchKernel", called, 1);
    work(now, "kernel", start, length, "compute", "");
}

static void write_loop(int steps, void (*add_step)(step *)) {
    step now = {builder_begin("t.db"), 0, 0};
    for (; now.start < steps * STEP; now.start += STEP) {
        builder_add(now.builder, "range %d %d step 0", now.start, STEP);
        add_step(&now);
    }
    builder_finish(now.builder);
}

/* A pinned copy and a collective hide behind compute, and a synchronize costs 4 us a step. */
static void healthy(step *now) {
    launch(now, 0, 1, 995);
    call(now, "cudaMemcpyAsync", 2, 1);
    work(now, "copy", 5, 300, "in", "bytes=9000000 pageable=0 stream=2");
    call(now, "cudaLaunchKernel", 4, 1);
    work(now, "kernel", 300, 500, "ncclAllReduce", "stream=3");
    call(now, "cudaDeviceSynchronize", 6, 992);
}

static void a_healthy_trace_gets_none(void **state) {
    (void)state;
    write_loop(20, healthy);
    assert_report("advice t.db", FINDINGS, "");
    assert_report("advice t.db --min-share 0.1%", FINDINGS,
                  "synchronizes that drain the queue|76000|19");
}

static void reads_a_value_back(step *now) {
    launch(now, 0, 1, 698);
    call(now, "cudaMemcpyAsync", 2, 3);
    work(now, "copy", 699, 1, "in", "bytes=8 pageable=1");
    call(now, "cudaStreamSynchronize", 6, 696);
}

static void synchronizes_around_tiny_copies_are_found_in_a_loop_only(void **state) {
    (void)state;
    write_loop(11, reads_a_value_back);
    assert_report("advice t.db", FINDINGS, "synchronizes around tiny pageable copies|3000000|10");
    assert_contains(query_report("advice t.db", "SELECT evidence FROM report"),
                    "at stake is 'step'");
    write_loop(3, reads_a_value_back);
    assert_report("advice t.db", FINDINGS, "");
}

static void waits_briefly_then_dawdles(step *now) {
    launch(now, 0, 1, 50);
    call(now, "cudaDeviceSynchronize", 2, 50);
}

static void a_synchronize_costs_no_more_than_it_waited(void **state) {
    (void)state;
    write_loop(11, waits_briefly_then_dawdles);
    assert_report("advice t.db", FINDINGS, "synchronizes that drain the queue|500000|10");
}

static void allocates_copies_and_communicates(step *now) {
    call(now, "cudaMalloc", 0, 100);
    call(now, "cudaMemcpyAsync", 100, 1);
    work(now, "copy", 101, 200, "in", "bytes=1000000 pageable=1");
    launch(now, 102, 301, 399);
    call(now, "cudaLaunchKernel", 104, 1);
    work(now, "kernel", 700, 300, "ncclAllReduce", "");
}

static void findings_are_ranked_by_the_time_at_stake(void **state) {
    (void)state;
    write_loop(10, allocates_copies_and_communicates);
    assert_report("advice t.db", FINDINGS,
                  "communication not overlapped|3000000|null\npageable copies|2000000|10\n"
                  "allocation inside the hot loop|900000|9");
}

static void launches_tiny_kernels(step *now) {
    for (int i = 0; i < 20; i++) {
        launch(now, 10 * i, 10 * i + 2, 4);
    }
}

static void replays_tiny_kernels(step *now) {
    call(now, "cudaGraphLaunch", 0, 1);
    for (int i = 0; i < 20; i++) {
        work(now, "kernel", 10 * i + 2, 4, "compute", "");
    }
}

static void tiny_kernels_are_found_unless_they_are_in_a_graph(void **state) {
    (void)state;
    write_loop(4, launches_tiny_kernels);
    assert_report("advice t.db", FINDINGS, "runs of tiny kernels|456000|4");
    write_loop(4, replays_tiny_kernels);
    assert_report("advice t.db", FINDINGS, "");
}

static void defrag_cycles_that_won_nothing_are_found(void **state) {
    (void)state;
    write_trace(
        "t.db",
        "reserve 0 0 1000; alloc 1 500 100; defrag_begin 10; move 11 500 - 0; defrag_end 40 - - 1;"
        "defrag_begin 50; move 51 0 - 900; defrag_end 60 - - 1");
    assert_report("advice t.db", "SELECT finding, arena, at_stake, share, count FROM report",
                  "defrag cycles that won nothing|arena|10|0.25|1");
    assert_report("advice t.db --to 45ns", FINDINGS, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_healthy_trace_gets_none),
        SCRATCH_TEST(synchronizes_around_tiny_copies_are_found_in_a_loop_only),
        SCRATCH_TEST(a_synchronize_costs_no_more_than_it_waited),
        SCRATCH_TEST(findings_are_ranked_by_the_time_at_stake),
        SCRATCH_TEST(tiny_kernels_are_found_unless_they_are_in_a_graph),
        SCRATCH_TEST(defrag_cycles_that_won_nothing_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
