/* A program that knows only NVTX, recorded unchanged. */
#include "tests/recorder/recordings.h"

#include <stdlib.h>

static void stores_every_form_of_range(void **state) {
    (void)state;
    need_program("nvtx_scenarios");
    run_ok(RECORD "nvtx_scenarios every_form");
    assert_sql(
        "t.db",
        "SELECT name, kind, domain, depth FROM ranges WHERE duration_ns >= 0 ORDER BY start_ns",
        "outer|range|null|0\nwide € \U0001F600|range|null|1\nregistered|range|library|0\n"
        "crossing|async range|null|null\nregistered|async range|library|null\n"
        "at exit|range|null|0");
    assert_sql("t.db", "SELECT name, domain FROM marks ORDER BY start_ns",
               "mark|null\nregistered|library");
    assert_sql("t.db", "SELECT name FROM threads", "wörker");
    assert_sql("t.db", "SELECT count(*) FROM problems", "0");
}

static void is_read_by_stock_sqlite_during_and_after(void **state) {
    (void)state;
    need_program("nvtx_scenarios");
    const char *sqlite =
        getenv("PACKED") ? "sqlite3 -cmd '.load " BUILD_DIR "/lib/warplog_packed'" : "sqlite3";
    if (getenv("PACKED") != NULL && IS_SANITIZED) {
        skip(); /* sqlite3 can't load a sanitized extension */
    }
    write_file("count.sh", format_text("%s -cmd '.timeout 5000' t.db "
                                       "'SELECT count(*), count(duration_ns) FROM ranges'",
                                       sqlite));
    assert_string_equal(run_ok(RECORD
                               "nvtx_scenarios ranges_then_command 'for try in $(seq 400); do "
                               "[ $(sh count.sh) = \"40001|40000\" ] && exit; sleep 0.05; done; "
                               "exit 1' && sh count.sh"),
                        "40001|40001\n");
}

static void outlives_a_kill_of_the_whole_group(void **state) {
    (void)state;
    need_program("nvtx_scenarios");
    assert_int_equal(run_command("setsid -w " RECORD "nvtx_scenarios kills_its_group").status, 137);
    command_result report = run_command("warplog report t.db");
    assert_int_equal(report.status, 0);
    assert_contains(report.err, "unfinished range (3): backward, download, epoch");
    assert_contains(report.err, "unclean end");
    assert_finished("t.db");
    assert_sql("t.db",
               "SELECT count(*), min(n), max(n) FROM "
               "(SELECT count(*) AS n FROM ranges WHERE duration_ns NOT NULL GROUP BY name)",
               "400|100|100");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(stores_every_form_of_range),
        SCRATCH_TEST(is_read_by_stock_sqlite_during_and_after),
        SCRATCH_TEST(outlives_a_kill_of_the_whole_group),
    };
    return run_on_both_layouts(tests);
}
