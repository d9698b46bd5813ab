/* However the program ends, every event is there and the open range is named. */
#include "tests/recorder/recordings.h"

static void check_ending(const char *command, const char *how, int status, long events) {
    run_ok("rm -f t.db");
    assert_int_equal(run_command("setsid -w %s '%s'", command, how).status, status);
    /* A detached collector finishes on its own. */
    run_ok("warplog report --watch --interval 10ms t.db && "
           "for try in $(seq 500); do [ -d t.db-spool ] || exit 0; sleep 0.01; done");
    assert_finished("t.db");
    assert_sql("t.db", "SELECT count(*) FROM counters", format_text("%ld", events));
    assert_sql("t.db", "SELECT detail, count FROM problems WHERE kind = 'unfinished range'",
               "doomed|1");
}

static void under_record(void **state) {
    (void)state;
    const char *command = RECORD "hazard_scenarios ends_badly";
    check_ending(command, "SIGSEGV", 139, 3000);
    assert_contains(query("t.db", "SELECT detail FROM problems"), "signal 11");
    check_ending(command, "abort", 134, 3000);
    check_ending(command, "_exit", 7, 3000);
    check_ending(command, "exec", 0, 3010);
    check_ending(command, "Ctrl-C", 130, 3000);
    check_ending(command, "SIGTERM to the recorder", 143, 3000);
    check_ending(command, "SIGTERM and SIGKILL", 137, 3000);
}

static void after_warplog_open(void **state) {
    (void)state;
    const char *command = "hazard_scenarios opens_then_ends_badly";
    check_ending(command, "SIGSEGV", 139, 3000);
    assert_contains(query("t.db", "SELECT kind FROM problems"), "unclean end");
    check_ending(command, "abort", 134, 3000);
    check_ending(command, "_exit", 7, 3000);
    check_ending(command, "exec", 0, 3010);
    check_ending(command, "Ctrl-C", 130, 3000);
    check_ending(command, "SIGTERM and SIGKILL", 137, 3000);
}

static void a_terminals_ctrl_c_reaches_the_program_once(void **state) {
    (void)state;
    run_ok("(until [ -d ready ]; do sleep 0.01; done; printf '\\003') | "
           "script -qec 'exec " RECORD "hazard_scenarios counts_interrupts' /dev/null");
    assert_int_equal(assert_accounted("t.db", 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(under_record), SCRATCH_TEST(after_warplog_open),
                                       SCRATCH_TEST(a_terminals_ctrl_c_reaches_the_program_once)};
    return run_on_both_layouts(tests);
}
