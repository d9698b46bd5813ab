/* `warplog report` and `warplog sql`: errors, options, filters and many traces. */
#include "tests/support/trace_builder.h"

#define SLOW "'" SOURCE_DIR "/samples/reports/slow.lua'"
#define RANGES                                                                                     \
    "range 0 1000 step 0; range 100 200 load 1; range 2000 3000 step 0; range 2100 50 load 1"

static void names_what_is_wrong_and_harms_no_file(void **state) {
    (void)state;
    one_layout_only();
    write_trace("t.db", RANGES);
    write_file("empty.db", "");
    write_file("notes.db", "not a database at all");
    run_ok("sqlite3 foreign.db 'CREATE TABLE t(x)'; cp t.db newer.db; sqlite3 newer.db 'PRAGMA "
           "user_version = 99';"
           "head -c 40000 t.db > cut.db; cksum *.db > ../before");
    assert_error("warplog report missing.db", "missing.db: No such file");
    assert_error("warplog report empty.db", "empty.db is empty");
    assert_error("warplog report notes.db", "not a warplog trace");
    assert_error("warplog report foreign.db", "not a warplog trace");
    assert_error("warplog report newer.db", "newer warplog");
    assert_error("warplog report cut.db", "cut.db");
    assert_error("warplog report ranges t.db missing.db", "missing.db");
    assert_error("warplog report rangse t.db", "did you mean 'ranges'");
    assert_error("warplog report missing.lua t.db", "cannot open missing.lua");
    assert_error("warplog report ranges", "name a trace");
    assert_error("warplog report ranges t.db --frm 1s", "did you mean '--from'");
    assert_error("warplog report ranges t.db --from soon", "such as 200ms");
    assert_error("warplog report ranges t.db --from 2s --to 1s", "before --to");
    assert_error("warplog report ranges t.db --within nothing", "no range is called");
    assert_error("warplog report ranges t.db --sort totl", "did you mean 'total'");
    assert_error("warplog report ranges t.db --format xml", "table, csv, json, markdown");
    assert_error("warplog report ranges t.db > /dev/full", "No space left");
    assert_error("warplog reprot t.db", "did you mean 'report'");
    assert_error("warplog sql t.db 'SELECT nothing_at_all FROM ranges'", "no such column");
    assert_error("warplog sql t.db 'DELETE FROM names'", "readonly");
    assert_error("warplog sql t.db ' -- '", "empty");
    run_ok("cksum *.db | cmp - ../before");
}

static void refuses_numbers_that_mean_nothing(void **state) {
    (void)state;
    one_layout_only();
    write_trace("t.db", RANGES);
    assert_error("warplog sql t.db 'SELECT 1' --top -1", "--top can't be negative");
    assert_error("warplog report ranges t.db --top -1", "--top can't be negative");
    assert_error("warplog report ranges t.db --device -1", "--device can't be negative");
    assert_error("warplog report t.db --rows 0", "--rows must be at least 1");
    assert_error("warplog report advice t.db --min-share -1%", "--min-share must be at least 0");
    assert_error("warplog diff t.db t.db --noise -1%", "--noise must be at least 0");
    assert_error("warplog diff t.db t.db --fail-above -1%", "--fail-above must be at least 0");
}

static void takes_a_scripts_options_anywhere(void **state) {
    (void)state;
    write_trace("t.db", RANGES);
    assert_report(SLOW " t.db", "SELECT count(*) FROM report", "0");
    assert_report("--limit 0.1us " SLOW " t.db", "SELECT * FROM report", "step|2|3000\nload|1|200");
    assert_report(SLOW " --limit=1us t.db", "SELECT * FROM report", "step|1|3000");
    assert_contains(run_ok("warplog report " SLOW " --help"),
                    "Shortest range to list (default 1ms)");
    assert_contains(
        run_ok("WARPLOG_REPORT_PATH=/nowhere:'%s/samples/reports' warplog report --list 2>&1",
               SOURCE_DIR),
        "Ranges slower than a limit");
    assert_contains(
        run_ok("WARPLOG_REPORT_PATH='%s/samples/reports' warplog report slow t.db --limit 0",
               SOURCE_DIR),
        "3.00 µs");
}

static void filters_and_sorts_any_report(void **state) {
    (void)state;
    write_trace("t.db", RANGES "; with process=2; range 5000 7 other 0");
    const char *sql = "SELECT name, slow FROM report";
    assert_report(SLOW " t.db --limit 0 --from 100ns --to 2100ns", sql, "load|1\nstep|1");
    assert_report(SLOW " t.db --limit 0 --within load", sql, "load|2");
    assert_report(SLOW " t.db --limit 0 --process 2", sql, "other|1");
    assert_report(SLOW " t.db --limit 0 --sort longest --top 2", sql, "step|2\nload|2");
    assert_report(SLOW " t.db --limit 0 --sort name --reverse --top 2", sql, "step|2\nother|1");
    assert_report(SLOW " t.db --limit 1us --columns slow,name", "SELECT * FROM report", "1|step");
    assert_string_equal(
        run_ok("warplog sql t.db --from 2us --format csv 'CREATE TEMP TABLE t AS SELECT * "
               "FROM ranges; SELECT count(*) AS n FROM t; -- done'"),
        "n\n3\n");
}

static void tells_of_losses_with_every_report(void **state) {
    (void)state;
    write_trace("t.db", RANGES "; problem 'dropped events' 7; with arena=pool; free 5 4096");
    const char *warnings =
        "dropped events (7)\nfrees or moves of an unknown address (1): arena pool";
    assert_report(SLOW " t.db", "SELECT text FROM warnings", warnings);
    assert_contains(run_command("warplog report kernels t.db --format csv").err,
                    "warning: dropped events (7)");
    assert_contains(run_command("warplog sql t.db 'SELECT 1'").err, "dropped events (7)");
    assert_contains(run_ok("warplog report t.db --format markdown"), "**Warning:** dropped events");
}

static void summarises_whatever_the_trace_holds(void **state) {
    (void)state;
    write_trace("t.db",
                RANGES "; kernel 10 5 add device=0 stream=1; with arena=pool; alloc 7 0 2048");
    assert_report("t.db",
                  "SELECT DISTINCT report FROM report WHERE report IN ('gpu', 'ranges', 'kernels', "
                  "'arena', 'graph')",
                  "gpu\nranges\nkernels\narena");
    assert_report("t.db",
                  "SELECT name, value, type FROM report WHERE figure = 'peak_bytes_allocated'",
                  "pool|2048|bytes");
    assert_contains(run_ok("warplog report t.db | tr -s ' '"), "\n pool 2.00 KiB");
    write_trace("t.db", "");
    assert_contains(run_ok("warplog report t.db"), "nothing to report");
}

static void reads_500_traces_with_few_descriptors(void **state) {
    (void)state;
    one_layout_only();
    write_trace("t.db", RANGES);
    write_trace("0.db", "range 0 9000 odd 0; problem 'dropped events' 1");
    run_ok("for i in $(seq 499); do echo $i.db; done | xargs -n 1 ln t.db; rm t.db");
    assert_string_equal(
        run_ok("ulimit -n 64; warplog report " SLOW
               " $(seq -f %%g.db 0 499) --limit 1us --format csv "
               "2>&1 | sed -n '1,3p;501,$p'"),
        "trace,name,slow,longest\n0.db,odd,1,9000\n1.db,step,1,3000\n499.db,step,1,3000\n"
        "warplog: warning: 0.db: dropped events (1)\n");
}

static void explains_every_command_and_report(void **state) {
    (void)state;
    assert_string_equal(
        run_ok("for name in $(warplog --help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'); do "
               "warplog $name --help | grep -q \"^Usage: warplog $name\" || echo $name; done;"
               "for name in $(warplog report --list --format csv | sed '1d; s/,.*//'); do "
               "warplog report $name --help | grep -q ^Columns || echo $name; done; echo all"),
        "all\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(names_what_is_wrong_and_harms_no_file),
        SCRATCH_TEST(refuses_numbers_that_mean_nothing),
        SCRATCH_TEST(takes_a_scripts_options_anywhere),
        SCRATCH_TEST(filters_and_sorts_any_report),
        SCRATCH_TEST(tells_of_losses_with_every_report),
        SCRATCH_TEST(summarises_whatever_the_trace_holds),
        SCRATCH_TEST(reads_500_traces_with_few_descriptors),
        SCRATCH_TEST(explains_every_command_and_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
