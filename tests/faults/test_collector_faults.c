/* Whatever fails in the collector, the next reader finds every event once. */
#include "tests/faults/every_fault.h"

#include <unistd.h>

#define PROGRAM                                                                                    \
    "sh -c 'touch ran; api_scenarios pipeline_calls; api_scenarios arena_calls; "                  \
    "hazard_scenarios steps 100 flush 100"

static void check_recording(command_result result) {
    if (access("ran", F_OK) != 0) {
        assert_int_equal(result.status, 2);
        return;
    }
    assert_int_equal(assert_accounted("t.db", 200), 0);
    assert_sql("t.db", "SELECT count(duration_ns), count(*) FROM ranges", "6|6");
    assert_sql("t.db",
               "SELECT count(DISTINCT sequence), count(*) FROM arena_events WHERE name = 'pool'",
               "13|13");
}

static void while_recording(void **state) {
    (void)state;
    try_every_fault("rm -rf ./*", "record -o t.db $PACKED " PROGRAM "'", check_recording);
}

static void while_recovering(void **state) {
    (void)state;
    run_command("setsid -w " RECORD PROGRAM " \"kill -STOP $PPID\" \"kill -9 0\"'");
    run_ok("mkdir ../killed && mv ./* ../killed");
    try_every_fault("rm -rf ./*; cp -a ../killed/* .", "sql t.db 'SELECT 1'", check_recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(while_recording),
                                       SCRATCH_TEST(while_recovering)};
    return run_on_both_layouts(tests);
}
