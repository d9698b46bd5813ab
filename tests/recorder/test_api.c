/* Each call of <warplog.h> arrives in the views. */
#include "tests/recorder/recordings.h"

static void stores_every_arena_call(void **state) {
    (void)state;
    run_ok(RECORD "api_scenarios arena_calls");
    assert_sql("t.db",
               "SELECT sequence, action, address, bytes, tag, device FROM arena_events "
               "WHERE name = 'pool' ORDER BY sequence",
               "0|reserve|1000|500|null|3\n1|resize|1000|600|null|3\n2|alloc|1100|64|tag|3\n"
               "3|checkpoint|null|null|null|3\n4|alloc|1200|128|null|3\n"
               "5|rollback|null|null|null|3\n6|fail|null|4096|tag|3\n"
               "7|defrag_begin|null|null|slide|3\n8|move|1100|null|null|3\n"
               "9|defrag_end|null|null|null|3\n10|free|1000|null|null|3\n"
               "11|reset|null|null|null|3\n12|release|1000|null|null|3");
    assert_sql("t.db",
               "SELECT max(requested_bytes), max(stream), max(new_address), min(checkpoint), "
               "max(checkpoint) FROM arena_events",
               "100|7|1000|3|3");
    assert_sql("t.db", "SELECT strategy, succeeded, duration_ns >= 0 FROM defrag_cycles",
               "slide|1|1");
    assert_sql("t.db", "SELECT name, layout FROM arenas ORDER BY 1",
               "pool|contiguous\npool #2|opaque");
    assert_report("arena t.db", "SELECT count(*) FROM warnings", "0");
}

static void stores_runs_that_overlap_and_cross_threads(void **state) {
    (void)state;
    run_ok(RECORD "api_scenarios pipeline_calls");
    assert_sql("t.db",
               "SELECT name, kind, run, depth, domain, thread = process FROM ranges "
               "WHERE duration_ns >= 0 ORDER BY kind, run, name",
               "upload|async stage|1|null|frames|1\nframes|run|1|null|frames|1\n"
               "frames|run|2|null|frames|1\nencode|stage|1|0|frames|0\n"
               "inner|stage|2|1|frames|1\nouter|stage|2|0|frames|1");
    assert_sql("t.db", "SELECT run, number FROM pipeline_runs ORDER BY run", "1|null\n2|42");
    assert_sql("t.db",
               "SELECT t.name FROM threads t JOIN ranges r USING (thread) WHERE r.name = 'encode'",
               "finisher");
}

static void stores_measurements_and_leaves_the_rest_null(void **state) {
    (void)state;
    run_ok(RECORD "api_scenarios measurements");
    assert_sql("t.db", "SELECT name, value FROM counters", "queue|2.5");
    assert_sql("t.db", "SELECT device, operations FROM declared_work", "1|1e+09");
    assert_sql("t.db", "SELECT kind, detail, count FROM problems", "lost samples|why|3");
    assert_sql("t.db", "SELECT name, start_ns, duration_ns FROM api_calls",
               "cudaStreamSynchronize|30|40");
    assert_sql("t.db", "SELECT name, start_ns, duration_ns, operations FROM graph_launches",
               "step|10|20|null");
    assert_sql("t.db", "SELECT name, joules, l2_hits FROM hardware_samples", "meter|1.5|null");
}

static void agrees_with_the_system_clock(void **state) {
    (void)state;
    const char *bounds = run_ok(RECORD "api_scenarios timed_stage");
    assert_sql("t.db", format_text("SELECT duration_ns BETWEEN %s FROM ranges", bounds), "1");
}

static void keeps_any_name_as_valid_text(void **state) {
    (void)state;
    run_ok(RECORD "api_scenarios odd_names");
    assert_sql("t.db", "SELECT substr(name, 1, 30), length(name) FROM counters ORDER BY value",
               "|0\n'); DROP TABLE names; --|24\ncafé|4\nbad\uFFFD|4\n"
               "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx|16384");
    run_ok(RECORD "--force api_scenarios many_names");
    assert_sql("t.db", "SELECT count(*) FROM counters WHERE name = printf('name %d', value)",
               "20000");
}

static void opens_flushes_and_closes_by_itself(void **state) {
    (void)state;
    run_ok("api_scenarios open_flush_close");
    assert_finished("first.db");
    assert_finished("second.db");
    assert_sql("first.db", "SELECT value FROM counters", "1");
    assert_sql("second.db", "SELECT value FROM counters", "3");
    assert_sql("first.db", "SELECT action, address, bytes FROM arena_events ORDER BY sequence",
               "reserve|4096|1024\nalloc|4112|32");
    assert_sql("first.db", "SELECT name, partial FROM arenas", "early|1");
    assert_sql("second.db", "SELECT count(*) FROM problems", "0");
}

static void joins_the_recording_that_it_runs_under(void **state) {
    (void)state;
    assert_string_equal(run_ok(RECORD "api_scenarios open_own; ls"), "t.db\n");
    assert_sql("t.db", "SELECT value FROM counters ORDER BY 1", "1\n2");
}

static void does_nothing_unless_recorded(void **state) {
    (void)state;
    assert_string_equal(run_ok("api_scenarios arena_calls && api_scenarios pipeline_calls && "
                               "api_scenarios measurements && header_disabled && ls"),
                        "");
}

static void serves_cpp(void **state) {
    (void)state;
    run_ok("header_as_cpp");
    assert_sql("t.db", "SELECT name FROM counters", "from C++");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(stores_every_arena_call),
        SCRATCH_TEST(stores_runs_that_overlap_and_cross_threads),
        SCRATCH_TEST(stores_measurements_and_leaves_the_rest_null),
        SCRATCH_TEST(agrees_with_the_system_clock),
        SCRATCH_TEST(keeps_any_name_as_valid_text),
        SCRATCH_TEST(opens_flushes_and_closes_by_itself),
        SCRATCH_TEST(joins_the_recording_that_it_runs_under),
        SCRATCH_TEST(does_nothing_unless_recorded),
        SCRATCH_TEST(serves_cpp),
    };
    return run_on_both_layouts(tests);
}
