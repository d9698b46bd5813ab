/* The four formats, and names that stay text in each. */
#include "tests/support/trace_builder.h"

static void write_report(const char *columns, const char *rows) {
    write_trace("t.db", "");
    write_file("r.lua", format_text("return { columns = { %s }, run = function(_, _, out)\n"
                                    "for _, row in ipairs({ %s }) do out:row(row) end end }",
                                    columns, rows));
}

static const char *show(const char *options) {
    return run_ok("warplog report r.lua t.db %s", options);
}

static void scales_units_for_people_and_not_for_programs(void **state) {
    (void)state;
    write_report(
        "{name='n'}, {name='d', type='duration'}, {name='t', type='time'}, {name='b', "
        "type='bytes'},"
        "{name='r', type='ratio'}, {name='s', type='rate', unit='B'}, {name='ok', type='boolean'}",
        "{n='a', d=1250000, t=1.5e9, b=1536, r=0.1, s=2e9, ok=true},"
        "{n='', d=999.7, b=math.maxinteger, r=0/0, ok=0}");
    assert_string_equal(show(""), "n        d           t         b      r          s   ok\n"
                                  "a  1.25 ms  1.500000 s  1.50 KiB  10.0%  2.00 GB/s  yes\n"
                                  "   1.00 µs           -  8.00 EiB      -          -   no\n");
    assert_string_equal(show("--format csv"),
                        "n,d,t,b,r,s,ok\na,1250000,1500000000,1536,0.1,2000000000,true\n"
                        "\"\",999.7,,9223372036854775807,,,false\n");
    assert_string_equal(show("--format json --top 1 --columns n,r,ok"),
                        "{\"report\":\"r\",\"columns\":[\"n\",\"r\",\"ok\"],"
                        "\"rows\":[{\"n\":\"a\",\"r\":0.1,\"ok\":true}],\"warnings\":[]}\n");
    assert_string_equal(show("--format markdown --top 1 --columns n,d"),
                        "| n | d |\n| --- | --: |\n| a | 1.25 ms |\n");
}

static void keeps_names_as_text(void **state) {
    (void)state;
    write_report(
        "{name='n'}",
        "{n='=cmd()'}, {n='a,\"b\"\\nc'}, {n='\\27[2J\\u{202E}'}, {n='<b>|*x*'}, {n='\\255'}");
    assert_string_equal(show(""), "n\n=cmd()\na,\"b\"\\nc\n\\x1b[2J\\u202e\n<b>|*x*\n\uFFFD\n");
    assert_string_equal(show("--format csv --top 2"), "n\n\"'=cmd()\"\n\"a,\"\"b\"\"\nc\"\n");
    assert_contains(show("--format markdown"), "| \\<b\\>\\|\\*x\\* |");
    assert_report("r.lua t.db", "SELECT hex(n) FROM report LIMIT 9 OFFSET 2",
                  "1B5B324AE280AE\n3C623E7C2A782A\nEFBFBD");
    assert_error("warplog report \"$(printf 'a\\033b.db')\"", "a\\x1bb.db");
    assert_string_equal(run_ok("warplog sql t.db --format csv \"SELECT x'00FF' AS b\""),
                        "b\n00FF\n");
}

static void fits_the_terminal(void **state) {
    (void)state;
    const char *columns = "{name='name'}, {name='first_long_title', type='integer'},"
                          "{name='second_long_title', type='integer'}, {name='why', prose=true}";
    const char *row = "{name=('界'):rep(40) .. 'end', first_long_title=1, second_long_title=2, "
                      "why='Some words.'}";
    write_report(columns, row);
    assert_string_equal(run_ok("COLUMNS=42 warplog report r.lua t.db"),
                        "                           first_  second_\n"
                        "                            long_    long_\n"
                        "name                        title    title\n"
                        "界界界界界界界界界…界end        1        2\n"
                        "    Some words.\n");
    assert_contains(run_ok("COLUMNS=34 warplog report r.lua t.db"), "… 1 more column (--wide");
    assert_contains(run_ok("COLUMNS=34 warplog report r.lua t.db --wide"), "界界end");
}

static void cuts_only_a_table_short(void **state) {
    (void)state;
    write_trace("t.db", "");
    write_file("r.lua", "return { columns = {{name='i', type='integer'}}, run = function(_, _, out)"
                        " for i = 1, 30000 do out:row({i=i}) end end }");
    assert_contains(show(""), "40\n… 29960 more rows");
    assert_string_equal(show("--format csv | wc -l"), "30001\n");
    assert_string_equal(show("--top 0 | wc -l"), "30001\n");
    command_result closed =
        run_command("(warplog report r.lua t.db --format csv; echo $? >&2) | head -1");
    assert_string_equal(closed.out, "i\n");
    assert_string_equal(closed.err, "0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(scales_units_for_people_and_not_for_programs),
        SCRATCH_TEST(keeps_names_as_text),
        SCRATCH_TEST(fits_the_terminal),
        SCRATCH_TEST(cuts_only_a_table_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
