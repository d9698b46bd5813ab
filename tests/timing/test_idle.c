/* idle, on traces worked out by hand. Each has work from 0 to 100, and judges with a latency of 10.
 */
#include "tests/bench/random.h"
#include "tests/support/trace_builder.h"

#define CAUSES "SELECT cause, range, call, total FROM report"
#define FIRST "call -9 4 cudaLaunchKernel 1; kernel 0 100 first 1 device=0 stream=1 thread=-;"
#define NEXT(start) "; kernel " #start " 10 next 9 device=0 stream=1 thread=-"

static void assert_causes(const char *statements, const char *expected) {
    write_trace("t.db", statements);
    assert_report("idle t.db --latency 10ns", CAUSES, expected);
}

static void a_late_launch_goes_to_the_ranges_that_the_host_passed_through(void **state) {
    (void)state;
    assert_causes(FIRST "range 50 100 load 0; range 120 10 parse#3 1; range 190 50 submit 0;"
                        "range 0 999 elsewhere 0 thread=2; call 200 4 cudaLaunchKernel 9" NEXT(207),
                  "late launch|null|null|40\nlate launch|load|null|40\nlate launch|parse|null|10\n"
                  "late launch|submit|null|10\nlaunch overhead|submit|cudaLaunchKernel|7");
    assert_report("idle t.db --latency 10ns --causes-only",
                  "SELECT cause, count, total FROM report",
                  "late launch|1|100\nlaunch overhead|1|7");
}

static void a_window_keeps_the_ranges_that_matter(void **state) {
    (void)state;
    write_trace("t.db", FIRST "range 0 20 over 0; range 5 - lost 1; range 50 100 load 0;"
                              "range 195 7 submit 0; call 200 4 cudaLaunchKernel 9" NEXT(207));
    assert_report("idle t.db --latency 10ns --from 90ns", CAUSES,
                  "late launch|load|null|50\nlate launch|null|null|45\n"
                  "launch overhead|submit|cudaLaunchKernel|7\nlate launch|submit|null|5");
}

#define LAUNCH_AT_200 "; call 200 4 cudaLaunchKernel 9" NEXT(200)

static void it_is_traced_back_to_the_call_that_drained_the_queue(void **state) {
    (void)state;
    assert_causes(FIRST "call 10 95 cudaStreamSynchronize 2" LAUNCH_AT_200,
                  "late launch after a synchronize|null|cudaStreamSynchronize|100");
    /* The device's clock runs a little late here. */
    assert_causes(FIRST "call 10 85 cudaDeviceSynchronize 2" LAUNCH_AT_200,
                  "late launch after a synchronize|null|cudaDeviceSynchronize|100");
    assert_causes(FIRST "call 10 95 cudaMemcpyAsync 2; copy 90 10 c 2 8 1 device=0" LAUNCH_AT_200,
                  "late launch after a blocking copy|null|cudaMemcpyAsync|100");
}

static void a_call_that_drained_nothing_is_not_blamed(void **state) {
    (void)state;
    assert_causes(FIRST
                  "call 110 5 cudaDeviceSynchronize 2; call 10 95 cudaEventSynchronize 3 thread=2;"
                  "call 90 15 cudaMemcpyAsync 4; copy 95 5 c 4 8 0 device=0" LAUNCH_AT_200,
                  "late launch|null|null|100");
    assert_causes(FIRST "call 10 82 cudaStreamSynchronize 2; call 93 2 cudaLaunchKernel 3;"
                        "kernel 96 4 k 3 device=0" LAUNCH_AT_200,
                  "late launch|null|null|100");
}

static void allocation_calls_take_their_part_of_a_late_launch(void **state) {
    (void)state;
    assert_causes(FIRST "call 50 80 cudaFree 2; call 140 50 cudaMalloc 3; call 130 9 cudaMalloc 4 "
                        "thread=2" LAUNCH_AT_200,
                  "allocation call|null|cudaMalloc|50\nallocation call|null|cudaFree|30\nlate "
                  "launch|null|null|20");
}

static void what_nothing_explains_is_unknown(void **state) {
    (void)state;
    assert_causes(FIRST "call 5 4 cudaLaunchKernel 9" NEXT(110),
                  "launch overhead|null|cudaLaunchKernel|10");
    assert_causes(FIRST "call 5 4 cudaLaunchKernel 9" NEXT(111), "unknown|null|null|11");
    assert_causes(FIRST "call 90 40 cudaLaunchKernel 9" NEXT(500),
                  "unknown|null|null|370\nlaunch overhead|null|cudaLaunchKernel|30");
    assert_causes(FIRST "call 150 4 cudaLaunchKernel 9 process=2" NEXT(200),
                  "unknown|null|null|100");
    assert_causes(FIRST "call 900 4 cudaLaunchKernel 9" NEXT(105), "unknown|null|null|5");
}

static void gaps_between_the_nodes_of_a_launch_are_inside_the_graph(void **state) {
    (void)state;
    assert_causes(FIRST "call 5 4 cudaGraphLaunch 9" NEXT(103) NEXT(400),
                  "inside a graph|null|null|287\nlaunch overhead|null|cudaGraphLaunch|3");
}

/* The mark makes track 1 the stream of another device, on which an event follows work 2. */
#define WAITING_UNTIL(end)                                                                         \
    "mark 0 m device=1 stream=5 thread=-;" FIRST "call 5 4 cudaLaunchKernel 9;"                    \
    "kernel 0 " #end                                                                               \
    " k 2 device=1 stream=5 thread=-; wait 3 1 2 4 1 3 device=0 stream=1" NEXT(600)

static void work_that_was_queued_behind_another_stream_says_so(void **state) {
    (void)state;
    assert_causes(FIRST "call 5 4 cudaLaunchKernel 9; kernel 104 9 k 9 device=0 stream=2",
                  "another stream|null|null|4");
    assert_causes(WAITING_UNTIL(590), "another stream|null|null|500");
    assert_causes(WAITING_UNTIL(50), "unknown|null|null|500");
}

static void write_random_launches(void) {
    static const char *const others[] = {"cudaMalloc", "cudaDeviceSynchronize", "cudaMemcpy"};
    trace_builder *builder = builder_begin("t.db");
    for (long id = 1, now = 0; id < 1500; id++, now += random_below(90)) {
        builder_add(builder, "with process=%ld thread=%ld device=- stream=-", id % 2 + 1,
                    random_below(2));
        builder_add(builder, "range %ld %ld r%ld 0; call %ld %ld %s -", now - 9, random_below(80),
                    id % 3, now - 30, random_below(30), others[id % 3]);
        builder_add(builder, "call %ld 9 %s %ld", now,
                    id % 7 ? "cudaLaunchKernel" : "cudaGraphLaunch", id % 11 ? id : 0);
        for (int node = 0; node < (id % 7 ? 1 : 3); node++) {
            builder_add(builder, "%s %ld %ld k %ld device=%ld stream=%ld thread=-",
                        id % 5 ? "kernel" : "copy", now - 9 + random_below(99), random_below(60),
                        id, random_below(2), random_below(3));
        }
    }
    builder_finish(builder);
}

static void the_causes_add_up_to_the_idle_time_under_any_filter(void **state) {
    (void)state;
    one_layout_only();
    write_random_launches();
    static const char *const filters[] = {"", "--from 9us --to 31us", "--within r1", "--process 2"};
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++) {
        assert_report(format_text("idle t.db --latency 20ns %s", filters[i]),
                      "SELECT device, sum(total) FROM report GROUP BY device",
                      query_report(format_text("gpu t.db %s", filters[i]),
                                   "SELECT device, idle FROM report WHERE idle > 0"));
    }
    assert_report("idle t.db --latency 20ns",
                  "SELECT count(DISTINCT cause), min(total) > 0 FROM report", "8|1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_late_launch_goes_to_the_ranges_that_the_host_passed_through),
        SCRATCH_TEST(a_window_keeps_the_ranges_that_matter),
        SCRATCH_TEST(it_is_traced_back_to_the_call_that_drained_the_queue),
        SCRATCH_TEST(a_call_that_drained_nothing_is_not_blamed),
        SCRATCH_TEST(allocation_calls_take_their_part_of_a_late_launch),
        SCRATCH_TEST(what_nothing_explains_is_unknown),
        SCRATCH_TEST(gaps_between_the_nodes_of_a_launch_are_inside_the_graph),
        SCRATCH_TEST(work_that_was_queued_behind_another_stream_says_so),
        SCRATCH_TEST(the_causes_add_up_to_the_idle_time_under_any_filter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
