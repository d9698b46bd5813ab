#include "tests/support/trace_builder.h"

#define TRACE                                                                                      \
    "range 0 1000 '\"outer\\' 0; range 100 - hung 1; range 500 900 crossing 0 domain=library;"     \
    "async_range 5 2000 fetch; mark 7 tick; counter 8 queue 2.5; call 110 5 cudaLaunchKernel 7;"   \
    "with domain=video; run 0 900 video run=1; stage 105 50 decode 0 1;"                           \
    "with domain=- thread=- device=1 stream=3; kernel 200 101 add 7; kernel 250 100 mul 8;"        \
    "copy 400 10 '[CUDA memcpy Host-to-Device]' 9 4096 1; graph 600 50 step 10 whole 4;"           \
    "with arena=pool stream=-; reserve 0 0 4096; alloc 9 0 104; free 700 0"

static const char *query_events(const char *sql) {
    return run_ok("sqlite3 :memory: \"CREATE TABLE events AS SELECT value AS e FROM "
                  "json_each(CAST(readfile('t.json') AS TEXT), '$.traceEvents'); %s\"",
                  sql);
}

static void check_round_trip(void) {
    run_ok("warplog export t.db -o t.json.gz && gzip -t t.json.gz && "
           "warplog import t.json.gz -o again.db");
    static const char *const reports[] = {"kernels", "ranges", "copies", "gpu"};
    for (size_t i = 0; i < sizeof reports / sizeof reports[0]; i++) {
        const char *all = "SELECT * FROM report";
        assert_report(format_text("%s again.db", reports[i]), all,
                      query_report(format_text("%s t.db", reports[i]), all));
    }
}

static void gives_the_same_figures_when_imported(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    check_round_trip();
    const char *ranges = "SELECT * FROM ranges ORDER BY start_ns, name";
    assert_sql("again.db", ranges, query("t.db", ranges));
}

static void does_so_for_a_real_trace(void **state) {
    (void)state;
    one_layout_only();
    run_ok("warplog import '%s' -o t.db", test_data("nsys/two-gpu-before.sqlite"));
    check_round_trip();
}

static void has_streams_arrows_and_memory(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    run_ok("warplog export t.db -o t.json");
    assert_string_equal(query_events("SELECT k.e ->> 'name', k.e ->> 'dur', m.e -> 'args' ->> "
                                     "'name' FROM events k JOIN events m ON "
                                     "m.e ->> 'ph' = 'M' AND m.e ->> 'tid' = k.e ->> 'tid' WHERE "
                                     "k.e ->> 'cat' = 'kernel' ORDER BY 1"),
                        "add|0.101|GPU 1 stream 3\nmul|0.1|GPU 1 stream 3 (2)\n");
    assert_string_equal(
        query_events("SELECT a.e ->> 'name', b.e ->> 'name' FROM events a JOIN events b ON a.e ->> "
                     "'flow_out' "
                     "AND b.e ->> 'flow_in' AND a.e ->> 'bind_id' = b.e ->> 'bind_id'"),
        "cudaLaunchKernel|add\n");
    assert_string_equal(
        query_events(
            "SELECT max(e -> 'args' ->> 'live bytes') FROM events WHERE e ->> 'name' = 'pool'"),
        "104\n");
}

static void honours_the_filters_and_harms_no_file(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    run_ok("warplog export t.db -o t.json --from 240ns --to 450ns");
    assert_string_equal(
        query_events("SELECT e ->> 'cat' FROM events WHERE e ->> 'ph' IN ('X', 'B', 'b', 'i')"),
        "kernel\ngpu_memcpy\n");
    assert_error("warplog export t.db -o t.json", "--force");
    assert_error("warplog export t.db -o t.db --force", "the trace being read");
    assert_error("warplog export missing.db -o t.json --force", "missing.db");
    assert_error("warplog export t.db -o missing/t.json", "missing/t.json");
    assert_string_equal(run_ok("grep -c mul t.json; ls -A"), "1\nt.db\nt.json\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(gives_the_same_figures_when_imported),
        SCRATCH_TEST(does_so_for_a_real_trace),
        SCRATCH_TEST(has_streams_arrows_and_memory),
        SCRATCH_TEST(honours_the_filters_and_harms_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
