/* Whatever fails in the collector, the next reader finds every event once. */
#include "tests/faults/every_fault.h"

#include <unistd.h>

#define SNAPSHOT SOURCE_DIR "/tests/pytorch/fixtures/snapshot.pickle"
#define PROGRAM                                                                                    \
    "--torch-memory sh -c 'touch ran; api_scenarios pipeline_calls; api_scenarios arena_calls; "   \
    "cp \"" SNAPSHOT "\" $WARPLOG_SPOOL/1.0.torch; hazard_scenarios steps 100 flush 100"
#define SNAPSHOT_EVENTS                                                                            \
    "SELECT count(*), sum(bytes), count(tag) FROM arena_events WHERE name = 'pytorch'"

static const char *snapshot_events;

static void import_the_snapshot(void) {
    run_ok("warplog import '%s' -o ../snapshot.db", SNAPSHOT);
    snapshot_events = query("../snapshot.db", SNAPSHOT_EVENTS);
}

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
    assert_sql("t.db", SNAPSHOT_EVENTS, snapshot_events);
}

static void while_recording(void **state) {
    (void)state;
    import_the_snapshot();
    try_every_fault("rm -rf ./*", "record -o t.db $PACKED " PROGRAM "'", check_recording);
}

static void while_recovering(void **state) {
    (void)state;
    import_the_snapshot();
    run_command("setsid -w " RECORD PROGRAM " \"kill -STOP $PPID\" \"kill -9 0\"'");
    run_ok("mkdir ../killed && mv ./* ../killed");
    try_every_fault("rm -rf ./*; cp -a ../killed/* .", "sql t.db 'SELECT 1'", check_recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(while_recording),
                                       SCRATCH_TEST(while_recovering)};
    return run_on_both_layouts(tests);
}
