/* What a user's script can do, what it can't, and how its mistakes are told. */
#include "tests/support/trace_builder.h"

#define RUN "warplog report s.lua t.db"

/* The body is on line 2. */
static void write_script(const char *body) {
    write_trace("t.db", "range 0 10 a 0; range 20 30 a 0; range 60 5 b 0");
    write_file(
        "s.lua",
        format_text("return { columns = {{name='v', type='any'}, {name='n', type='integer'}},"
                    " run = function(trace, args, out)\n%s\nend }",
                    body));
}

static void check_value(const char *expression, const char *expected) {
    write_script(format_text("out:row({ v = %s })", expression));
    assert_report("s.lua t.db", "SELECT v FROM report", expected);
}

static void check_refusal(const char *body, const char *part) {
    write_script(body);
    assert_error(RUN, part);
}

static void queries_and_calls_other_reports(void **state) {
    (void)state;
    check_value(
        "trace:value('SELECT sum(duration_ns) FROM ranges WHERE name = :name', { name = 'a' })",
        "40");
    check_value("trace:value('SELECT ? + ?', { 1, 0.5 })", "1.5");
    check_value("trace:value('SELECT 1 WHERE 0')", "null");
    check_value("trace:report('ranges', { exact_names = true })[2].name", "b");
    check_value("select(2, trace:report('ranges', nil, 1))", "2");
    write_file("needy.lua",
               "return { columns = { { name = 'said' } }, run = function(_, _, out, needs)\n"
               "  out:row({ said = ('%s %s'):format(needs('a', 'b'), needs('c')) }) end }");
    check_value("trace:report('needy.lua')[1].said", "true true");
    check_value("trace:report('needy.lua', nil, nil, { 'b' })[1].said", "true false");
    check_value("require('warplog.units').parse('1.5KiB', 'bytes')", "1536");
}

static void loads_modules_from_the_report_path_only(void **state) {
    (void)state;
    write_script("out:row({ v = require('tools.answer') })");
    run_ok(
        "mkdir -p lib/tools tools; echo 'return 42' | tee tools/answer.lua > lib/tools/answer.lua");
    assert_error(RUN, "s.lua:2: no module 'tools.answer'");
    assert_string_equal(run_ok("WARPLOG_REPORT_PATH=lib " RUN " --format csv"), "v,n\n42,\n");
    write_script("require('../tools/answer')");
    assert_error("WARPLOG_REPORT_PATH=lib " RUN, "no module");
}

static void runs_a_script_however_it_was_saved(void **state) {
    (void)state;
    write_script("out:row({ v = trace:value([[SELECT\ncount(*) FROM ranges]]) })");
    assert_string_equal(run_ok("sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' s.lua > 'é s.LUA' && "
                               "warplog report 'é s.LUA' t.db --format csv"),
                        "v,n\n3,\n");
}

static void names_the_script_and_its_line(void **state) {
    (void)state;
    check_refusal("local = 1", "s.lua:2:");
    check_refusal("out:row({ n = 1 }) error('stop')", "s.lua:2: stop");
    check_refusal("error({})", "s.lua:2:");
    check_refusal("trace:value('SELECT nope FROM ranges')", "s.lua:2: no such column: nope");
    check_refusal("trace:value('SELECT :x')", "s.lua:2: the SQL has the parameter :x");
    check_refusal("out:row({ n = 'three' })", "s.lua:2: the column 'n' is of type integer");
    check_refusal("trace:report('rangse')", "s.lua:2: no report or file is called 'rangse'");
    check_refusal("trace:report('ranges', { tpo = 1 })",
                  "s.lua:2: the report ranges has no param 'tpo'");
    check_refusal("trace:report('s.lua')", "overflow");
    check_refusal("local text = ('x'):rep(3 << 30)", "s.lua");
}

static void names_mistakes_in_a_declaration(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "s.lua: a report returns a table"},
        {"return { columns = {{name='a'}} }", "no 'run' function"},
        {"return { run = print }", "declares no columns"},
        {"return { run = print, colums = {} }", "unknown field 'colums'"},
        {"return { run = print, columns = {{name='a', type='float'}} }", "unknown type 'float'"},
        {"return { run = print, columns = {{name='a'}, {name='A'}} }", "declared twice"},
        {"return { run = print, columns = {{name='a', count='n'}} }", "no column 'n'"},
        {"return { run = print, columns = {{name='a'}}, params = {{name='top'}} }", "--top"},
        {"return { run = print, columns = {{name='a'}}, params = {{name='p', type='bytes', "
         "default='x'}} }",
         "not a size"},
    };
    write_trace("t.db", "");
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        write_file("s.lua", cases[i][0]);
        assert_error(RUN, cases[i][1]);
    }
}

static void reaches_no_file_and_no_native_code(void **state) {
    (void)state;
    check_value(
        "io or os or debug or package or dofile or loadfile or getmetatable(trace) or 'none'",
        "none");
    check_value("select(2, load(string.dump(function() end), 'x', 'b'))",
                "attempt to load a binary chunk (mode is 't')");
    check_refusal("trace:execute(\"ATTACH 'new.db' AS other\")", "may not attach");
    check_refusal("trace:execute(\"COMMIT; VACUUM INTO 'new.db'\")", "may not attach");
    check_refusal("trace:execute(\"VACUUM INTO 'new.db'\")", "s.lua:2:");
    check_refusal("trace:execute('PRAGMA writable_schema = 1')", "may not attach");
    check_refusal("trace:execute('DROP VIEW ranges')", "readonly");
    check_refusal("trace:value(\"SELECT load_extension('x')\")", "load_extension");
    check_refusal("trace:value(\"SELECT fts3_tokenizer('simple')\")", "fts3_tokenizer");
    write_file("s.lua", "\033Lua");
    assert_error(RUN, "only Lua source");
    assert_string_equal(run_ok("ls -A"), "s.lua\nt.db\n");
}

static void a_finalizer_still_finds_the_parts(void **state) {
    (void)state;
    write_trace("t.db", "");
    write_file("s.lua", "return { columns = {{name='v'}}, parts = {{name='v'}},\n"
                        "  run = function(_, _, out) out:row({ v = 'kept' }) end,\n"
                        "  combine = function(parts) KEPT = setmetatable({}, { __gc = function()\n"
                        "    print(parts:value('SELECT v FROM parts')) end }) end }");
    assert_contains(run_ok(RUN " 2>&1"), "print: kept");
}

static void can_be_interrupted_and_leaves_nothing(void **state) {
    (void)state;
    write_script("print('spinning') while true do pcall(string.rep, 'x', 9) end");
    write_file("plain.json", "[{\"ph\":\"X\",\"name\":\"a\",\"ts\":0,\"dur\":1}]");
    write_file(
        "stop.sh",
        "mkdir tmp; TMPDIR=tmp \"$@\" 2>log & until grep -qs spinning log; do sleep 0.01; done\n"
        "kill $!; wait $!; echo $?; rm log; until rmdir tmp 2>/dev/null; do sleep 0.01; done; ls "
        "-A");
    const char *left = "143\nplain.json\ns.lua\nstop.sh\nt.db\n";
    assert_string_equal(run_ok("sh stop.sh warplog report s.lua plain.json"), left);
    assert_string_equal(run_ok("sh stop.sh warplog html t.db -o page.html --add s.lua"), left);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(queries_and_calls_other_reports),
        SCRATCH_TEST(loads_modules_from_the_report_path_only),
        SCRATCH_TEST(runs_a_script_however_it_was_saved),
        SCRATCH_TEST(names_the_script_and_its_line),
        SCRATCH_TEST(names_mistakes_in_a_declaration),
        SCRATCH_TEST(reaches_no_file_and_no_native_code),
        SCRATCH_TEST(a_finalizer_still_finds_the_parts),
        SCRATCH_TEST(can_be_interrupted_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
