#include "tests/support/trace_builder.h"

#include <stdlib.h>

/* It resolves no name, so it can reach nothing but the file. */
#define CHROMIUM                                                                                   \
    "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "              \
    "--disable-component-update --no-first-run --host-resolver-rules='MAP * ~NOTFOUND' "           \
    "--user-data-dir=../profile --enable-logging=stderr --dump-dom"

#define TRACE                                                                                      \
    "range 0 1000 step 0; counter 8 queue 2.5; with device=0 stream=3;"                            \
    "kernel 200 300 '</script><img src=x onerror=alert(1)><b>' 7; kernel 500 100 small 8;"         \
    "graph 600 50 decode 10 whole 4; hardware 0 500 meter sm_active=1 sm_elapsed=2;"               \
    "with arena=pool stream=-; reserve 0 0 4096; alloc 9 2048 104 tag=a; defrag_begin 20;"         \
    "move 21 2048 detail=0; defrag_end 22 detail=1; fail 700 bytes=9000; problem '<b>lost' 2"

static const char *browse(const char *options) {
    command_result result = run_command(
        "(cat page.html; echo '<script>'; cat '%s/tests/commands/probe.js'; echo '</script>') > "
        "probed.html && " CHROMIUM " %s \"file://$PWD/probed.html\" 2>log; grep CONSOLE log >&2",
        SOURCE_DIR, options);
    assert_string_equal(result.err, "");
    return result.out;
}

static void works_in_a_browser_in_light_and_dark(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    run_ok("warplog html t.db -o page.html --add '%s/samples/reports/lifetimes.lua'", SOURCE_DIR);
    assert_string_equal(run_command("grep -c '<img' page.html").out, "0\n");
    /* The page is the same in every build. */
    if (IS_SANITIZED || run_command("chromium --version").status != 0) {
        skip();
    }
    const char *light = browse("");
    assert_contains(light, "\nwarnings, summary, ");
    assert_contains(light, "oom, memory: pool, addresses: pool on GPU 0, timeline, graph replays, "
                           "hardware: GPU 0, counter: queue, lifetimes, gpu, ");
    assert_contains(light, "\n&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;&lt;b&gt;\nsmall\n"
                           "zoomed to 500\n0 blank\n0 injected\n0 fetched\nrgb(245, 246, 248)\n");
    assert_contains(browse("--blink-settings=preferredColorScheme=0"),
                    "0 fetched\nrgb(17, 20, 25)\n");
}

static void honours_the_filters_and_says_a_thing_once(void **state) {
    (void)state;
    write_trace("t.db", "profile 1 blur - 0; profile 1 sharpen - 0; with device=0;"
                        "graph 100 7 step 1 whole; graph 500 8 step 2 whole");
    run_ok("warplog html t.db -o page.html --from 300ns");
    assert_contains(read_file("page.html"), "\"points\":[500,8]");
    assert_contains(read_file("page.html"),
                    "\"notes\":[\"A profile holds totals only, so its figures are null under a "
                    "time filter.\"]");
}

static void draws_an_arena_with_no_name(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    query("t.db", "UPDATE arena_identity_rows SET name = NULL");
    run_ok("warplog html t.db -o page.html");
    assert_contains(read_file("page.html"), "addresses: (unnamed) on GPU 0");
    assert_contains(read_file("page.html"), "failed request of 8.79 KiB");
}

static void stays_under_5_mb(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    write_file(
        "big.lua",
        "local columns, row = {}, {}\n"
        "for i = 1, 40 do columns[i], row['c' .. i] = { name = 'c' .. i }, ('<'):rep(400) end\n"
        "return { columns = columns, run = function(_, _, out) for _ = 1, 300 do out:row(row) end "
        "end }");
    const char *size = run_ok(
        "warplog html t.db -o page.html --add big.lua,big.lua,big.lua,big.lua,big.lua,big.lua "
        "&& wc -c < page.html");
    assert_in_range(strtol(size, NULL, 10), 1000000, 5000000);
    assert_string_equal(run_ok("grep -c '\"title\":\"\\(big\\|kernels\\)\"' page.html"), "7\n");
}

static void names_a_section_that_has_no_room(void **state) {
    (void)state;
    write_trace("t.db", TRACE);
    write_file(
        "wide.lua",
        "local columns, row = {}, {}\n"
        "for i = 1, 300 do columns[i], row['c' .. i] = {name = 'c' .. i}, ('<'):rep(300) end\n"
        "return { columns = columns, run = function(_, _, out)\n"
        "  for _ = 1, 4 do out:row(row) end end }");
    const char *warning = "the section 'wide' is left out";
    assert_contains(run_ok("warplog html t.db -o page.html --add wide.lua 2>&1"), warning);
    assert_contains(read_file("page.html"), warning);
}

static void charts_only_samples_with_both_sides_of_a_ratio(void **state) {
    (void)state;
    write_trace("t.db", "with device=0; hardware 7 5 meter sm_active=1 sm_elapsed=4;"
                        "hardware 7 5 meter sm_active=2; hardware 7 5 meter sm_elapsed=1");
    assert_report("hardware t.db", "SELECT sm_activity FROM report", "0.25");
    run_ok("warplog html t.db -o page.html");
    assert_contains(read_file("page.html"), "\"points\":[7,0.25]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(works_in_a_browser_in_light_and_dark),
        SCRATCH_TEST(honours_the_filters_and_says_a_thing_once),
        SCRATCH_TEST(draws_an_arena_with_no_name),
        SCRATCH_TEST(stays_under_5_mb),
        SCRATCH_TEST(names_a_section_that_has_no_room),
        SCRATCH_TEST(charts_only_samples_with_both_sides_of_a_ratio),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
