/* graph, graph-nodes and the view graph_launches, on traces worked out by hand. */
#include "tests/support/trace_builder.h"

/* The view and the report work the launches out apart, and must agree. */
static void assert_launches(const char *expected) {
    assert_report(
        "graph t.db",
        "SELECT name, launches, device_elapsed_ns, timed_scan_filter_invocations, untimed "
        "FROM report ORDER BY name",
        expected);
    assert_sql("t.db",
               "SELECT name, count(duration_ns), sum(duration_ns), "
               "sum(operations) FILTER (WHERE duration_ns NOT NULL), sum(duration_ns IS NULL) "
               "FROM graph_launches GROUP BY name ORDER BY name",
               expected);
}

static void a_launch_that_several_sources_saw_counts_once(void **state) {
    (void)state;
    write_trace(
        "t.db",
        "call 0 5 cudaGraphLaunch 1; call 1 3 cuGraphLaunch 1; call 10 5 cudaGraphLaunch 2;"
        "call 20 5 cudaGraphLaunch 3; with device=0;"
        "graph 99 23 mine 1 program operations=7; graph 199 33 mine 2 program;"
        "graph 299 40 mine 3 program operations=100;"
        "graph 400 1000 mine - program operations=1000; graph 1400 1000 mine - program;"
        "with thread=-; graph 100 20 - 1 whole 5; kernel 200 10 a 2 graph=5; copy 220 10 c 2 "
        "graph=5;"
        "kernel 300 10 a 3 graph=5; kernel - - b 3 graph=5;"
        "graph 100 9 - 1 whole 5 process=2; kernel 200 - a 2 graph=5 process=2; kernel 0 9 a 8");
    assert_launches("graph 5|1|9|null|1\nmine|5|2090|1108|0");
    assert_sql(
        "t.db",
        "SELECT source, start_ns, thread, launch_ns FROM graph_launches WHERE process = 1 ORDER BY "
        "2",
        "whole|100|1|0\nnodes|200|1|10\nprogram|299|1|20\nprogram|400|1|null\nprogram|1400|1|null");
}

static void launches_with_one_sequence_of_kernels_and_shapes_are_one_graph(void **state) {
    (void)state;
    write_trace(
        "t.db",
        "call 0 1 cudaGraphLaunch 1; call 2 1 cudaGraphLaunch 2; call 4 1 cudaGraphLaunch 3;"
        "call 6 1 hipGraphLaunch 4; call 8 1 cudaLaunchKernel 5; with device=0 thread=-;"
        "kernel 100 10 a 1 1; kernel 120 10 b 1 1; kernel 200 10 b 2 1; kernel 210 10 a 2 1;"
        "kernel 300 10 a 3 1; kernel 310 10 b 3 2; kernel 430 30 b 4 1; kernel 400 20 a 4 1;"
        "kernel 500 10 a 5 1");
    assert_launches("unnamed graph 1|2|90|4|0\nunnamed graph 2|1|20|2|0\nunnamed graph 3|1|20|2|0");
    assert_report("graph t.db",
                  "SELECT node_busy_ns, median, max, launch_delay, replay_gap FROM report LIMIT 1",
                  "70|45|60|247|270");
    assert_report("graph t.db --from 305ns --to 410ns",
                  "SELECT name, launches, device_elapsed_ns FROM report", "unnamed graph 1|1|60");
    assert_report(
        "graph-nodes t.db",
        "SELECT graph, node, name, count, total, share, start_offset FROM report LIMIT 2",
        "unnamed graph 1|1|b|2|40|0.571428571|25\nunnamed graph 1|0|a|2|30|0.428571429|0");
}

static void nodes_keep_their_numbers_and_the_ranges_of_their_capture(void **state) {
    (void)state;
    write_trace(
        "t.db",
        "with device=0; kernel 0 10 k 1 graph=2 node=0x200000001; kernel 5 3 k 1 graph=2 "
        "node=0x200000000;"
        "kernel 20 3 k 2 graph=2 node=0x200000000; kernel 21 10 k 2 graph=2 node=0x200000001");
    query("t.db", "INSERT INTO names VALUES (900, 'model/head');"
                  "INSERT INTO graph_node_rows VALUES (1, 7, 7, 900), (1, 0x200000001, 7, NULL)");
    assert_report("graph-nodes t.db", "SELECT graph, node, count, total, ranges FROM report",
                  "graph 2|1|2|20|model/head\ngraph 2|0|2|6|null");
}

#define BLOCKED "SELECT name, final_sync_misattributed_ns FROM report ORDER BY name"

static void only_a_later_synchronize_of_the_launching_thread_is_billed(void **state) {
    (void)state;
    write_trace("t.db",
                "call 50 70 cudaStreamSynchronize; call 60 50 cuStreamSynchronize; call 150 500 "
                "cudaDeviceSynchronize;"
                "call 125 20 cudaMemcpy; call 0 999 cudaEventSynchronize thread=2; with device=0;"
                "graph 100 100 both launch_ns=40 source=program; graph 110 50 second launch_ns=130 "
                "source=program;"
                "graph 700 9 free launch_ns=690 source=program; graph 100 9 threadless "
                "source=program thread=-");
    assert_report("graph t.db", BLOCKED, "both|70\nfree|0\nsecond|10\nthreadless|null");
    write_trace("t.db", "graph 0 9 unwatched launch_ns=0 source=program");
    assert_report("graph t.db", BLOCKED, "unwatched|null");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_launch_that_several_sources_saw_counts_once),
        SCRATCH_TEST(launches_with_one_sequence_of_kernels_and_shapes_are_one_graph),
        SCRATCH_TEST(nodes_keep_their_numbers_and_the_ranges_of_their_capture),
        SCRATCH_TEST(only_a_later_synchronize_of_the_launching_thread_is_billed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
