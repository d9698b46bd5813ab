/* Real captures, imported and then fed out of order through the stand-in CUPTI, give the figures
 * that were worked out from the originals. */
#include "recording.h"

#include <string.h>

static const char *expected(const char *name, const char *select) {
    return query("imported.db",
                 format_text("WITH capture(figures) AS (SELECT json_extract('%s', '$.\"%s\"')) %s",
                             read_file(test_data("expected.json")), name, select));
}

static void replay(const char *name) {
    on_stand_ins();
    run_ok("warplog import %s -o imported.db", test_data(name));
    record_with("", strstr(name, "graph-level") ? "--graphs whole" : "", "cupti_replay imported.db",
                0);
    assert_sql("t.db", PROBLEMS, "");
    assert_report("kernels t.db", "SELECT sum(count), sum(total) FROM report",
                  expected(name, "SELECT json_extract(figures, '$.kernels.count'), "
                                 "json_extract(figures, '$.kernels.total') FROM capture"));
    assert_report(
        "gpu t.db",
        "SELECT device, span, busy, compute, communication, overlap FROM report ORDER BY 1",
        expected(name, "SELECT json_extract(value, '$.device'), json_extract(value, '$.span'), "
                       "json_extract(value, '$.busy'), json_extract(value, '$.compute'), "
                       "json_extract(value, '$.communication'), json_extract(value, '$.overlap') "
                       "FROM capture, json_each(figures, '$.gpu') ORDER BY 1"));
    assert_report(
        "graph t.db",
        "SELECT coalesce(sum(launches), 0), coalesce(sum(device_elapsed_ns), 0), "
        "coalesce(sum(final_sync_misattributed_ns), 0) FROM report",
        expected(name,
                 "SELECT json_extract(figures, '$.graph.launches'), "
                 "json_extract(figures, '$.graph.device_elapsed_ns'), "
                 "json_extract(figures, '$.graph.final_sync_misattributed_ns') FROM capture"));
}

static void an_old_a100_capture(void **state) {
    (void)state;
    replay("nsys/a100-saxpy-2022.sqlite");
}

static void whole_graph_records(void **state) {
    (void)state;
    replay("nsys/gb200-graph-level.sqlite");
}

static void graph_nodes(void **state) {
    (void)state;
    replay("nsys/gb200-graph-nodes.sqlite");
}

static void a_jacobi_solver(void **state) {
    (void)state;
    replay("nsys/gh200-jacobi-metrics.sqlite");
}

static void two_processes_before(void **state) {
    (void)state;
    replay("nsys/two-gpu-before.sqlite");
}

static void two_processes_after(void **state) {
    (void)state;
    replay("nsys/two-gpu-after.sqlite");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_old_a100_capture),  SCRATCH_TEST(whole_graph_records),
        SCRATCH_TEST(graph_nodes),          SCRATCH_TEST(a_jacobi_solver),
        SCRATCH_TEST(two_processes_before), SCRATCH_TEST(two_processes_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
