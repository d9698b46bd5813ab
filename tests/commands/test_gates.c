/* `warplog diff` and `warplog check`. */
#include "tests/support/trace_builder.h"

#define SAMPLES "'" SOURCE_DIR "/samples/reports'"
#define VERDICTS "SELECT name, verdict FROM report WHERE report <> 'overall'"

/* Each run has a steady stage of `decode_ns`, and one that varies widely around `jitter_ns`. */
static void write_runs(const char *path, int runs, int decode_ns, int jitter_ns, const char *more) {
    trace_builder *builder = builder_begin(path);
    int length = decode_ns + jitter_ns + 1000;
    for (int run = 0; run < runs; run++) {
        builder_add(builder, "with domain=video; run %d %d video run=%d", run * length, length,
                    run + 1);
        builder_add(builder, "stage %d %d decode 0 %d", run * length, decode_ns, run + 1);
        builder_add(builder, "stage %d %d jitter 0 %d", run * length + decode_ns,
                    jitter_ns + (run % 2 ? 900 : -900), run + 1);
    }
    builder_add(builder, "%s", more);
    builder_finish(builder);
}

static int status_of(const char *command) {
    return run_command("warplog %s", command).status;
}

static void marks_changes_and_sorts_them_by_effect(void **state) {
    (void)state;
    write_runs("a.db", 10, 10000, 1000, "stage 1 9 old 1 1");
    write_runs("b.db", 10, 11000, 1100, "stage 1 5 fresh 1 1");
    assert_command(
        "diff stages a.db b.db --figure time",
        "SELECT name, figure, before, after, verdict FROM report",
        "video|throughput|83333.3333|76335.8779|worse\nvideo / decode|time|100000|110000|worse\n"
        "video / old|time|9|null|vanished\nvideo / fresh|time|null|5|new\n"
        "video / jitter|time|10000|11000|noise");
    assert_int_equal(status_of("diff a.db b.db"), 0);
    assert_int_equal(status_of("diff a.db b.db --fail-above 5%"), 1);
    assert_int_equal(status_of("diff stages a.db b.db --fail-above 15%"), 0);
    assert_int_equal(status_of("diff b.db a.db --fail-above 5%"), 0);
    assert_int_equal(status_of("diff stages a.db b.db --figure idle,throughput --fail-above 5%"),
                     1);
    assert_command("diff " SAMPLES "/slow.lua a.db b.db --limit 10.5us", VERDICTS,
                   "decode|new\nvideo|same");
    assert_error("warplog diff stages a.db b.db --figure nope", "no figure called nope");
    assert_error("warplog diff a.db b.db --per nope", "--per");
    assert_error("warplog diff a.db", "two traces");
}

static void pairs_rows_whose_keys_are_alike(void **state) {
    (void)state;
    write_runs("a.db", 2, 10000, 1000, "");
    write_file("n.lua",
               "return { columns = {{name='a', key=true}, {name='b', key=true, detail=true},"
               " {name='n', type='integer'}}, run = function(_, _, out)"
               " for n = 1, 4 do out:row({ a = 'x', b = 'y', n = n }) end end }");
    assert_command("diff n.lua a.db a.db",
                   "SELECT name, before, after FROM report WHERE report <> 'overall'",
                   "x|1|1\nx / y|2|2\nx / y #2|3|3\nx / y #3|4|4");
}

static void takes_less_work_for_no_gain(void **state) {
    (void)state;
    write_runs("a.db", 10, 10000, 1000, "");
    write_runs("b.db", 4, 10000, 1000, "");
    assert_command("diff stages a.db b.db --figure time",
                   "SELECT figure, before, after, per_unit, verdict FROM report LIMIT 2",
                   "throughput|83333.3333|83333.3333|0|same\ntime|10000|10000|1|same");
    write_file("n.lua", "return { columns = {{name='n', type='integer', better='lower'}}, run = "
                        "function(trace, _, out)"
                        " out:row({ n = trace:value('SELECT count(*) FROM ranges') }) end }");
    assert_command("diff n.lua a.db b.db", VERDICTS, "|unknown");
    assert_command("diff ranges a.db b.db --per jitter --row decode --figure total",
                   "SELECT name, after FROM report", "jitter|83333.3333\ndecode|10000");
}

static void takes_losses_for_no_gain(void **state) {
    (void)state;
    write_runs("a.db", 10, 10000, 1000, "");
    write_runs("b.db", 10, 5000, 1000, "problem 'dropped events' 3");
    assert_command("diff a.db b.db", "SELECT count(*) FROM report WHERE verdict = 'better'", "0");
    assert_int_equal(status_of("diff a.db b.db --fail-above 5%"), 1);

    write_runs("b.db", 10, 5000, 1000, "");
    assert_command("diff a.db b.db", "SELECT verdict FROM report LIMIT 1", "better");
    run_ok("mkdir before after; cp a.db before/0.db; cp a.db before/1.db; cp b.db after/0.db; for "
           "path in */*.db; do "
           "sqlite3 $path \"UPDATE process_rows SET rank = $(basename $path .db)\"; done");
    assert_command(
        "diff before after",
        "SELECT (SELECT count(*) FROM report WHERE verdict = 'better'), text FROM warnings",
        "0|AFTER is incomplete, so nothing counts as a gain: it lacks rank 1");
    assert_int_equal(status_of("diff before after --fail-above 5%"), 1);
}

static void learns_the_noise_from_repeats(void **state) {
    (void)state;
    run_ok("mkdir before after");
    for (int repeat = 0; repeat < 3; repeat++) {
        write_runs(format_text("before/%d.db", repeat), 10, 9000 + 1000 * repeat, 1000, "");
        write_runs(format_text("after/%d.db", repeat), 10, 10000 + 1000 * repeat, 1000, "");
    }
    const char *sql = "SELECT verdict FROM report";
    assert_command("diff stages before/0.db after/0.db --row decode --figure median", sql,
                   "worse\nworse");
    assert_command("diff stages before after --row decode --figure median", sql, "noise\nnoise");
}

static void measures_each_budget(void **state) {
    (void)state;
    write_runs("a.db", 10, 10000, 1000, "");
    write_runs("b.db", 5, 11000, 1000, "");
    write_file(
        "b.lua",
        "return {\n"
        "{ report = 'stages', where = { name = 'decode' }, column = 'p99', max = '11us', args = { "
        "skip_runs = 3 } },\n"
        "{ report = 'stages', where = { name = 'decode' }, column = 'time', max_growth = '5%' },\n"
        "{ report = 'pipeline', column = 'runs_per_second', min = 100, max_drop = 0.1 },\n"
        "{ report = 'pipeline', column = 'gpu_time', max = '1s' },\n"
        "{ name = '<none> & \"more\"', report = 'kernels', column = 'total', max = 1 },\n"
        "{ report = 'oom', max_rows = 0 } }");
    assert_command(
        "check b.lua b.db --baseline a.db",
        "SELECT status, round(value), round(\"limit\"), reason FROM report",
        "pass|null|null|null\npass|null|null|null\npass|11000|11000|null\n"
        "FAIL|55000|52500|55.0 µs is above 52.5 µs.\npass|76923|100|null\npass|76923|75000|null\n"
        "FAIL|null|1e+09|The figure was not measured.\nFAIL|null|null|It matches no "
        "row.\npass|0|0|null");
    command_result junit = run_command("warplog check b.lua b.db --baseline a.db --format junit");
    assert_int_equal(junit.status, 1);
    assert_contains(junit.out, "tests=\"9\" failures=\"3\"");
    assert_contains(junit.out, "name=\"&#60;none&#62; &#38; &#34;more&#34;, max\"><failure "
                               "message=\"It matches no row.\"/>");
    assert_contains(run_command("warplog check b.lua b.db --baseline a.db --format markdown").out,
                    "| FAIL | stages (name = decode): time |");
    assert_error("warplog check b.lua b.db", "needs --baseline");
}

static void scales_a_total_by_the_runs_that_its_budget_counts(void **state) {
    (void)state;
    write_runs("a.db", 10, 10000, 1000, "");
    write_runs("b.db", 5, 11000, 1000, "");
    write_file("b.lua", "return {{ report = 'stages', where = { name = 'decode' }, column = 'time',"
                        " max_growth = '5%', args = { skip_runs = 3 } }}");
    assert_command("check b.lua b.db --baseline a.db",
                   "SELECT status, value, round(baseline) FROM report WHERE value NOT NULL",
                   "FAIL|22000|20000");
}

static void divides_by_the_skipped_runs_too_where_a_report_keeps_them(void **state) {
    (void)state;
    write_runs("a.db", 5, 10000, 1000, "");
    write_runs("b.db", 10, 10000, 1000, "");
    const char *sql = "SELECT before, after, verdict FROM report WHERE report <> 'overall'";
    assert_command("diff ranges a.db b.db --row decode --figure total --skip-runs 3", sql,
                   "10000|10000|same");
    assert_command("diff stages a.db b.db --row decode --figure time --skip-runs 3", sql,
                   "10000|10000|same");
}

/* Each run of the short pipeline "audio" is one stage of `mix_ns`. */
static void write_two_pipelines(const char *path, int video_runs, int audio_runs, int mix_ns) {
    const char *audio = "with domain=audio thread=2";
    for (int run = 0; run < audio_runs; run++) {
        audio = format_text("%s; run %d %d audio run=%d; stage %d %d mix 0 %d", audio, run * 500,
                            mix_ns, 100 + run, run * 500, mix_ns, 100 + run);
    }
    write_runs(path, video_runs, 10000, 1000, audio);
}

static void scales_a_total_by_the_runs_of_its_own_pipeline(void **state) {
    (void)state;
    write_two_pipelines("a.db", 4, 4, 100);
    write_two_pipelines("b.db", 8, 2, 150);
    write_file("b.lua",
               "local function budget(report, name, column) return { report = report,"
               " where = { name = name }, column = column, max_growth = '5%' } end\n"
               "return { budget('stages', 'mix', 'time'), budget('pipeline', 'audio', 'time'),"
               " budget('ranges', 'mix', 'total'), budget('stages', 'decode', 'time') }");
    assert_command("check b.lua b.db --baseline a.db",
                   "SELECT status, value, round(baseline) FROM report WHERE value NOT NULL",
                   "FAIL|300|200\nFAIL|300|200\nFAIL|300|200\npass|80000|80000");
    const char *sql = "SELECT before, after, verdict FROM report WHERE report <> 'overall'";
    assert_command("diff stages a.db b.db --row mix --figure time", sql, "100|150|worse");
    assert_command("diff pipeline a.db b.db --row audio --figure time", sql, "100|150|worse");
    assert_command("diff ranges a.db b.db --row audio --figure total", sql, "100|150|worse");
    assert_command("diff stages a.db b.db --row mix --figure time --per video", sql,
                   "100|37.5|better");
    write_two_pipelines("b.db", 4, 8, 100);
    assert_contains(run_ok("warplog diff stages a.db b.db --fail-above 5%%"),
                    "per run of that pipeline");
}

static void fails_an_empty_or_lossy_trace(void **state) {
    (void)state;
    write_file("b.lua", "return {{ report = 'oom', max_rows = 0 }}");
    write_runs("t.db", 2, 10000, 1000, "");
    assert_int_equal(status_of("check b.lua t.db"), 0);
    assert_int_equal(status_of("check b.lua t.db --from 1s"), 1);
    write_runs("t.db", 2, 10000, 1000, "problem 'unclean end' 1");
    assert_command("check b.lua t.db", "SELECT reason FROM report WHERE status = 'FAIL'",
                   "unclean end (1)");
}

static void names_mistakes_in_a_budget(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"return {}", "a list of budgets"},
        {"return { report = 'arena' }", "a list of budgets"},
        {"return {{ report = 'arena', column = 'capacity' }}", "budget 1: it sets none"},
        {"return {{ report = 'arena', column = 'capacty', max = 1 }}", "did you mean 'capacity'"},
        {"return {{ report = 'arena', column = 'capacity', max = '5ms' }}", "not a size"},
        {"return {{ report = 'arena', column = 'capacity', maximum = 1 }}",
         "unknown field 'maximum'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        write_file("b.lua", cases[i][0]);
        assert_error("warplog check b.lua t.db", cases[i][1]);
    }
}

static void catches_a_planted_slowdown_in_a_real_run(void **state) {
    (void)state;
    run_ok("for name in a b c; do warplog record -o $name.db warplog-sample-image-pipeline "
           "--frames 40; done;"
           "warplog record -o slow.db warplog-sample-image-pipeline --frames 40 --slow expose=10");
    write_file("b.lua", "return {{ report = 'stages', where = { name = 'expose' }, column = "
                        "'median', max_growth = '5%' }}");
    const char *gates[] = {"diff stages --row expose --figure median --fail-above 5% a.db",
                           "check b.lua --baseline a.db"};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(status_of(format_text("%s b.db", gates[i])), 0);
        assert_int_equal(status_of(format_text("%s c.db", gates[i])), 0);
        assert_int_equal(status_of(format_text("%s slow.db", gates[i])), 1);
    }
}

static void catches_a_planted_leak_in_a_real_run(void **state) {
    (void)state;
    run_ok("for name in a b; do warplog record -o $name.db warplog-sample-arena --steps 60; done;"
           "warplog record -o leak.db warplog-sample-arena --steps 60 --leak 1K");
    assert_int_equal(status_of("check " SAMPLES "/budget.lua b.db --baseline a.db"), 0);
    assert_command("check " SAMPLES "/budget.lua leak.db --baseline a.db",
                   "SELECT budget FROM report WHERE status = 'FAIL'", "no leak");
    assert_report(SAMPLES "/lifetimes.lua leak.db", "SELECT live FROM report WHERE tag = 'history'",
                  "60");
}

static void finds_the_real_pair_slower(void **state) {
    (void)state;
    const char *pair = format_text("'%s' '%s'", test_data("nsys/two-gpu-before.sqlite"),
                                   test_data("nsys/two-gpu-after.sqlite"));
    assert_command(format_text("diff kernels %s --fail-above 5%%", pair),
                   "SELECT figure, verdict FROM report LIMIT 2", "throughput|worse\nidle|worse");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(marks_changes_and_sorts_them_by_effect),
        SCRATCH_TEST(pairs_rows_whose_keys_are_alike),
        SCRATCH_TEST(takes_less_work_for_no_gain),
        SCRATCH_TEST(takes_losses_for_no_gain),
        SCRATCH_TEST(learns_the_noise_from_repeats),
        SCRATCH_TEST(measures_each_budget),
        SCRATCH_TEST(scales_a_total_by_the_runs_that_its_budget_counts),
        SCRATCH_TEST(divides_by_the_skipped_runs_too_where_a_report_keeps_them),
        SCRATCH_TEST(scales_a_total_by_the_runs_of_its_own_pipeline),
        SCRATCH_TEST(fails_an_empty_or_lossy_trace),
        SCRATCH_TEST(names_mistakes_in_a_budget),
        SCRATCH_TEST(catches_a_planted_slowdown_in_a_real_run),
        SCRATCH_TEST(catches_a_planted_leak_in_a_real_run),
        SCRATCH_TEST(finds_the_real_pair_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
