/* Threads, forks and whole process trees go into one trace. */
#include "tests/recorder/recordings.h"

#define NO_LOSSES "SELECT count(*) FROM problems WHERE kind <> 'waits for a full spool'"

static void orders_an_arena_that_threads_share(void **state) {
    (void)state;
    one_layout_only();
    run_ok(RECORD "--spool-size 1MiB process_scenarios busy_threads");
    assert_sql("t.db",
               "SELECT count(DISTINCT address), count(DISTINCT sequence), max(sequence), "
               "count(DISTINCT thread) FROM arena_events",
               "40000|40000|39999|8");
    assert_sql("t.db", "SELECT count(duration_ns), max(depth) FROM ranges", "40000|0");
    assert_sql("t.db", NO_LOSSES, "0");
}

static void reuses_the_room_of_10000_short_threads(void **state) {
    (void)state;
    one_layout_only();
    run_ok(RECORD "process_scenarios short_threads");
    assert_sql("t.db", "SELECT count(duration_ns) FROM ranges", "10000");
    assert_sql("t.db", NO_LOSSES, "0");
}

static void gives_a_child_its_own_arena(void **state) {
    (void)state;
    run_ok(RECORD "process_scenarios forks");
    assert_sql("t.db",
               "SELECT partial, action, address, tag FROM arena_events JOIN arenas USING (arena) "
               "ORDER BY partial, sequence",
               "0|reserve|100|null\n0|alloc|100|parent\n0|alloc|300|parent\n"
               "1|reserve|100|null\n1|alloc|200|child");
    assert_sql("t.db", "SELECT count(*), count(duration_ns) FROM ranges", "1|1");
    assert_sql("t.db", "SELECT count(*) FROM processes a JOIN processes b ON a.parent_pid = b.pid",
               "1");
}

static void gathers_a_process_tree(void **state) {
    (void)state;
    run_ok("process_scenarios opened_tree");
    assert_finished("t.db");
    assert_sql("t.db", "SELECT count(DISTINCT process) FROM counters", "3");
    run_ok(RECORD "--force sh -c 'for i in 0 1 2 3; do "
                  "RANK=$i WORLD_SIZE=4 process_scenarios count_once & done; wait'");
    assert_sql("t.db",
               "SELECT rank, world_size FROM counters JOIN processes USING (process) ORDER BY 1",
               "0|4\n1|4\n2|4\n3|4");
}

/* One that only stopped recording may live on, so its end is unknown. */
static void tells_when_each_process_ended(void **state) {
    (void)state;
    run_ok("process_scenarios ways_to_end");
    assert_finished("t.db");
    assert_sql("t.db",
               "SELECT end_ns > start_ns, end_ns < lead(start_ns, 2) OVER (ORDER BY start_ns) "
               "FROM counters JOIN processes USING (process) ORDER BY start_ns LIMIT 2",
               "1|0\n1|1");
    assert_sql("t.db",
               "SELECT end_ns > start_ns FROM counters JOIN processes USING (process) "
               "ORDER BY start_ns LIMIT 3 OFFSET 2",
               "1\nnull\n1");
}

static void waits_for_a_child_that_outlives_the_program(void **state) {
    (void)state;
    run_ok(RECORD "process_scenarios count_after_parent");
    assert_sql("t.db", "SELECT count(*) FROM counters", "1");
}

static void takes_in_more_processes_than_it_has_descriptors(void **state) {
    (void)state;
    one_layout_only();
    const char *counts = "SELECT count(*), count(DISTINCT process), count(end_ns) FROM counters "
                         "JOIN processes USING (process)";
    run_ok("ulimit -n 400; " RECORD "sh -c 'kill -STOP $PPID; process_scenarios many_children; "
           "kill -CONT $PPID'");
    assert_sql("t.db", counts, "300|300|300");
    run_ok("ulimit -n 400; " RECORD
           "--force sh -c 'kill -9 $PPID; process_scenarios many_children' "
           "| cat; warplog sql t.db 'SELECT 1'");
    assert_sql("t.db", counts, "300|300|0"); /* nobody saw them end */
    assert_finished("t.db");
}

static void forks_while_other_threads_record(void **state) {
    (void)state;
    const char *attempted = run_ok(RECORD "process_scenarios forks_among_threads");
    assert_sql("t.db", format_text("SELECT count(*) = %s FROM counters", attempted), "1");
}

static void forks_with_the_programs_own_lock_held(void **state) {
    (void)state;
    run_ok(RECORD "plugin_scenarios crossed_locks '%s/lib/libwarplog.so'", BUILD_DIR);
    assert_sql("t.db", "SELECT name FROM counters ORDER BY 1", "child\nholder");
}

static void survives_dlclose(void **state) {
    (void)state;
    run_ok(RECORD "plugin_scenarios unloads '%s/lib/libwarplog.so'", BUILD_DIR);
    assert_sql("t.db", "SELECT count(*) FROM counters", "3");
}

static void records_from_inside_malloc(void **state) {
    (void)state;
    need_program("malloc_hook_scenarios");
    one_layout_only();
    assert_string_equal(run_ok(RECORD "malloc_hook_scenarios threads"), "30000");
    assert_sql("t.db", "SELECT count(*) FROM arena_events WHERE bytes = 4321", "30000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(orders_an_arena_that_threads_share),
        SCRATCH_TEST(reuses_the_room_of_10000_short_threads),
        SCRATCH_TEST(gives_a_child_its_own_arena),
        SCRATCH_TEST(gathers_a_process_tree),
        SCRATCH_TEST(tells_when_each_process_ended),
        SCRATCH_TEST(waits_for_a_child_that_outlives_the_program),
        SCRATCH_TEST(takes_in_more_processes_than_it_has_descriptors),
        SCRATCH_TEST(forks_while_other_threads_record),
        SCRATCH_TEST(forks_with_the_programs_own_lock_held),
        SCRATCH_TEST(survives_dlclose),
        SCRATCH_TEST(records_from_inside_malloc),
    };
    return run_on_both_layouts(tests);
}
