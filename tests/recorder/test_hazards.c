/* The program is never harmed, and what it attempted is either stored or counted as dropped. */
#include "tests/recorder/recordings.h"

#include <stdlib.h>

#define SMALL_SPOOL "--spool-size 256KiB "

static void waits_for_room_and_says_so(void **state) {
    (void)state;
    run_ok(RECORD SMALL_SPOOL "hazard_scenarios steps 1 flush "
                              "'r=" RECORDER
                              "; kill -STOP $r; (sleep 0.1; kill -CONT $r) &' 39999");
    assert_int_equal(assert_accounted("t.db", 40000), 0);
    assert_sql("t.db", "SELECT DISTINCT kind FROM problems", "waits for a full spool");
    assert_sql("t.db", "SELECT sum(value) > 0 FROM counters WHERE name = 'warplog wait (ns)'", "1");
}

/* As by Ctrl-Z or a scheduler, while a thread waits. The program happens to wake first. */
static void drops_nothing_when_the_whole_job_is_suspended(void **state) {
    (void)state;
    run_ok(RECORD SMALL_SPOOL
           "hazard_scenarios steps 1 flush 'r=" RECORDER "; kill -STOP $r; "
           "(sleep 0.1; kill -STOP $PPID; sleep 2; kill -CONT $PPID; sleep 0.05; kill -CONT $r) &' "
           "39999");
    assert_int_equal(assert_accounted("t.db", 40000), 0);
}

static void check_stopped_collector(const char *policy) {
    run_ok(RECORD SMALL_SPOOL "--force --on-full %s hazard_scenarios steps 'kill -STOP " RECORDER
                              "' 30000 'kill -CONT " RECORDER "' flush 1000",
           policy);
    assert_in_range(assert_accounted("t.db", 31000), 1, 30000);
    assert_sql("t.db", "SELECT count(*) FROM counters WHERE name = 'count' AND value >= 30000",
               "1000");
}

static void drops_and_resumes_when_the_collector_is_stopped(void **state) {
    (void)state;
    check_stopped_collector("drop");
    check_stopped_collector("wait");
}

static void runs_on_when_the_collector_is_dead(void **state) {
    (void)state;
    run_ok("(" RECORD SMALL_SPOOL
           "--on-full drop hazard_scenarios steps 1000 flush 'kill -9 " RECORDER
           "' flush 29000 'touch done') | cat; test -e done");
    assert_in_range(assert_accounted("t.db", 30000), 1, 29000);
}

static void runs_on_when_its_spool_is_deleted(void **state) {
    (void)state;
    run_ok(RECORD "hazard_scenarios steps 1000 flush 'rm -r t.db-spool' 39000");
    assert_int_equal(assert_accounted("t.db", 40000), 0);
    run_ok(RECORD "--force hazard_scenarios steps 'rm -r t.db-spool' 1000");
    assert_int_equal(assert_accounted("t.db", 1000), 1000);
}

/* Others keep the collector busy until it is done, so waiting for progress would never end. */
static void runs_on_when_the_collector_never_finds_it(void **state) {
    (void)state;
    run_ok(RECORD
           "hazard_scenarios steps 'kill -STOP " RECORDER "' 1 'rm t.db-spool/1.*' "
           "'kill -CONT " RECORDER "' '(for try in $(seq 1000); do [ -e done ] && exit; "
           "process_scenarios count_once; sleep 0.02; done; touch stuck) &' 40000 'touch done'");
    assert_string_equal(run_ok("ls"), "done\nt.db\n");
    assert_sql("t.db", "SELECT kind, count FROM problems", "lost processes|1");
}

static void runs_on_when_the_spool_has_no_room_to_grow(void **state) {
    (void)state;
    run_ok("mkdir full && LD_PRELOAD='%s/tests/lib/libodd_file_systems.so' " RECORD
           "--spool-dir full hazard_scenarios steps 40000",
           BUILD_DIR);
    assert_int_equal(assert_accounted("t.db", 40000), 0);
}

/* The trace stops growing. Once there is room again, the next reader stores the rest. */
static void runs_on_when_the_trace_has_no_room(void **state) {
    (void)state;
    command_result result = run_command(
        RECORD "hazard_scenarios steps 1000 flush 'prlimit --fsize=65536 --pid " RECORDER "' "
               "20000 flush 19000 'touch done'; status=$?; test -e done && exit $status");
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "t.db");
    assert_int_equal(assert_accounted("t.db", 40000), 0);
}

static void survives_trouble_with_descriptors_and_limits(void **state) {
    (void)state;
    run_ok(RECORD "hazard_scenarios closes_descriptors");
    assert_int_equal(assert_accounted("t.db", 50000), 0);
    run_ok(RECORD "--force hazard_scenarios runs_out_of_descriptors");
    assert_int_equal(assert_accounted("t.db", 50000), 0);
    run_ok(RECORD "--force hazard_scenarios limits_file_size 400000");
    assert_int_equal(assert_accounted("t.db", 50000), 0);
    run_ok(RECORD "--force hazard_scenarios limits_file_size 1000");
    assert_int_equal(assert_accounted("t.db", 50000), 50000);
}

static void records_before_main_and_after_exit(void **state) {
    (void)state;
    run_ok("COUNT_AT_THE_EDGES=1 " RECORD "hazard_scenarios opens_after_atexit");
    assert_sql("t.db", "SELECT name FROM counters ORDER BY start_ns",
               "constructor\natexit\ndestructor");
    run_ok("rm t.db; COUNT_AT_THE_EDGES=1 hazard_scenarios opens_after_atexit");
    assert_sql("t.db", "SELECT name FROM counters ORDER BY start_ns", "atexit\ndestructor");
}

static void counts_stale_handles_and_unbalanced_ends(void **state) {
    (void)state;
    run_ok("hazard_scenarios stale_handles");
    assert_sql("old.db", "SELECT kind, count FROM problems", "unfinished range|3");
    assert_sql("t.db", "SELECT name, duration_ns FROM ranges", "new|null");
    assert_sql("t.db", "SELECT sum(count) FROM problems WHERE kind = 'unmatched end'", "3");
    assert_sql("t.db", "SELECT name FROM counters", "(unknown name)");
    assert_sql("t.db", "SELECT count FROM problems WHERE kind = 'unknown names'", "1");
    assert_sql("t.db", "SELECT action, checkpoint FROM arena_events", "rollback|null");
}

#define ABANDONED "SELECT count FROM problems WHERE kind = 'too many open ranges'"

static void holds_a_bounded_number_of_ranges_that_never_end(void **state) {
    (void)state;
    one_layout_only();
    if (getenv("PACKED") == NULL) { /* one kind in each layout, to save time */
        run_ok(RECORD "hazard_scenarios leaks_ranges");
        assert_sql(
            "t.db",
            "SELECT count(*), count(duration_ns), max(depth), sum(depth = 269999) FROM ranges",
            "270001|1|269999|2");
    } else {
        run_ok(RECORD "hazard_scenarios leaks_ranges async");
        assert_sql("t.db", "SELECT count(*), count(duration_ns) FROM ranges", "270000|1");
    }
    assert_in_range(strtol(query("t.db", ABANDONED), NULL, 10), 131072, 269999);
}

/* The collector inherits the preloaded library, and must not start a collector in its turn. */
static void starts_one_collector_for_a_preloaded_library(void **state) {
    (void)state;
    need_program("malloc_hook_scenarios"); /* both are left out of a sanitized build */
    run_ok("LD_PRELOAD='%s/tests/lib/libopens_when_loaded.so' hazard_scenarios steps 1000",
           BUILD_DIR);
    assert_string_equal(run_ok("ls *.db"), "1.db\n");
    assert_int_equal(assert_accounted("1.db", 1000), 0);
}

static void lets_the_program_open_its_own_trace(void **state) {
    (void)state;
    run_ok("hazard_scenarios opens_its_own_trace");
    assert_int_equal(assert_accounted("t.db", 5000), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(waits_for_room_and_says_so),
        SCRATCH_TEST(drops_nothing_when_the_whole_job_is_suspended),
        SCRATCH_TEST(drops_and_resumes_when_the_collector_is_stopped),
        SCRATCH_TEST(runs_on_when_the_collector_is_dead),
        SCRATCH_TEST(runs_on_when_its_spool_is_deleted),
        SCRATCH_TEST(runs_on_when_the_collector_never_finds_it),
        SCRATCH_TEST(runs_on_when_the_spool_has_no_room_to_grow),
        SCRATCH_TEST(runs_on_when_the_trace_has_no_room),
        SCRATCH_TEST(survives_trouble_with_descriptors_and_limits),
        SCRATCH_TEST(records_before_main_and_after_exit),
        SCRATCH_TEST(counts_stale_handles_and_unbalanced_ends),
        SCRATCH_TEST(holds_a_bounded_number_of_ranges_that_never_end),
        SCRATCH_TEST(starts_one_collector_for_a_preloaded_library),
        SCRATCH_TEST(lets_the_program_open_its_own_trace),
    };
    return run_on_both_layouts(tests);
}
