/* The operators, as a script sees them. */
#include "tests/bench/random.h"
#include "tests/support/trace_builder.h"

#define SCRIPT(name) SOURCE_DIR "/tests/operators/" name

static int64_t or_null(int64_t value) {
    return random_below(12) == 0 ? CELL_NULL : value;
}

static void add_nested(store *trace, int64_t run, int64_t start, int64_t end, int depth) {
    static int64_t id;
    while (depth < 4 && (start += random_below(6)) < end) {
        int64_t length = 1 + random_below(end - start);
        store_append(trace, TABLE_RANGE_ROWS, &(range_row){1, start, length, ++id, depth, run});
        add_nested(trace, run, start, start + length, depth + 1);
        start += length;
    }
}

/* As models.lua describes. The rows of each key are scattered over the table. */
static void write_random_trace(int64_t keys, int64_t modelled_keys, bool packed) {
    trace_builder *builder = builder_begin("t.db");
    store *trace = builder_store(builder);
    if (packed) {
        store_use_packed_layout(trace);
    }
    builder_add(builder, "mark 0 first_track");
    for (int64_t id = 1; id <= 10 * keys; id++) {
        int64_t key = id % 997 == 0 ? CELL_NULL : random_below(keys);
        store_append(trace, TABLE_KERNEL_ROWS,
                     &(kernel_row){1, or_null(random_below(40)), or_null(random_below(12)), 1, key,
                                   id, or_null(random_below(200) - 100), CELL_NULL});
    }
    for (int64_t run = 0; run < keys; run += keys / modelled_keys) {
        add_nested(trace, run, 0, 40, 0);
    }
    builder_finish(builder);
}

static void assert_models_agree(const char *settings, int stride) {
    run_ok("%s warplog report " SCRIPT("models.lua") " t.db --stride %d --format csv >checks.csv",
           settings, stride);
    assert_string_equal(run_ok("sqlite3 :memory: '.import --csv checks.csv checks' "
                               "'SELECT count(*) FROM checks WHERE compared + 0 > 100' "
                               "'SELECT * FROM checks WHERE length(difference)'"),
                        "10\n");
}

static void operators_agree_with_naive_models(void **state) {
    (void)state;
    write_random_trace(200, 200, false);
    assert_models_agree("", 1);
    assert_models_agree("WARPLOG_MEMORY=1", 1);
}

static void they_agree_on_several_threads_in_memory_and_spilled(void **state) {
    (void)state;
    write_random_trace(5000, 200, true);
    assert_models_agree("WARPLOG_THREADS=3", 25);
    assert_models_agree("WARPLOG_THREADS=3 WARPLOG_MEMORY=300000", 25);
}

static void expressions_give_what_sqlite_gives(void **state) {
    (void)state;
    write_trace("t.db", "mark 0 any");
    assert_string_equal(run_ok("warplog report " SCRIPT("formulas.lua") " t.db --format csv"),
                        "expression\n");
}

/* A report of the rows of the relation that `code` gives. */
static void write_script(const char *code, const char *columns) {
    write_file(
        "s.lua",
        format_text("return { columns = { { name = 'row' } }, run = function(trace, _, out)\n"
                    "  local sql = [[SELECT %s AS row FROM ]] .. %s\n"
                    "  for row in trace:rows(sql) do out:row(row) end\n"
                    "end }",
                    columns, code));
}

#define SPANS "start_ns || '+' || duration_ns"
#define ROWS "SELECT group_concat(row, ' ') FROM report"

static void unions_are_cut_to_the_window_and_other_rows_chosen_by_start(void **state) {
    (void)state;
    write_trace("t.db", "kernel 0 30 k; kernel 40 40 k; range 10 10 part 0; range 50 10 part 0");
    write_script("trace:union({ from = 'kernel_rows' })", SPANS);
    assert_report("s.lua t.db --from 20ns --to 60ns", ROWS, "20+10 40+20");
    assert_report("s.lua t.db --within part", ROWS, "10+10 50+10");
    write_script("trace:union({ from = 'kernel_rows', history = true })", SPANS);
    assert_report("s.lua t.db --from 20ns --to 60ns", ROWS, "0+30 40+40");
    write_script("trace:gather({ from = 'kernel_rows', keep = { 'start_ns', 'duration_ns' } })",
                 SPANS);
    assert_report("s.lua t.db --from 20ns --to 60ns", ROWS, "40+40");
}

static void a_range_that_never_ended_lasts_as_long_as_the_one_around_it(void **state) {
    (void)state;
    write_trace("t.db",
                "range 0 50 outer 0 1; range 10 - open 1 2; range 20 10 inner 2 3; kernel 5 60 k");
    write_script("trace:split({ from = 'kernel_rows' }, { from = 'range_rows', keep = 'run' })",
                 SPANS " || ':' || quote(run)");
    assert_report("s.lua t.db", ROWS, "5+5:1 10+10:2 20+10:3 30+20:2 50+15:NULL");
    write_script("trace:nest({ from = 'range_rows' })", "depth || ':' || quote(self_ns)");
    assert_report("s.lua t.db", ROWS, "2:10 1:NULL 0:40");
}

static void sums_stop_at_the_end_of_the_range(void **state) {
    (void)state;
    write_trace("t.db", "kernel 5 0x7fffffffffffffff k; kernel 6 0x7fffffffffffffff k");
    write_script("trace:statistics({ from = 'kernel_rows', value = 'duration_ns', "
                 "max = 'start_ns + duration_ns * 2 AS last' })",
                 "total || ' ' || last");
    assert_report("s.lua t.db", ROWS, "9223372036854775807 9223372036854775807");
}

#define NUMBERS(count)                                                                             \
    "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < " #count ") "

/* The key 0 has the values 0 to 1000, and every other key has one. */
static void many_small_groups_are_sorted_instead(void **state) {
    (void)state;
    one_layout_only();
    write_trace("t.db", "mark 0 any");
    write_script(
        "trace:statistics({ from = '" NUMBERS(
            30000) "SELECT i FROM n', "
                   "by = 'iif(i > 1000, i, 0) AS key', value = 'i' }) .. ' WHERE key < 1002'",
        "printf('%d:%g:%g:%.2f', count, median, p99, stddev)");
    assert_report("s.lua t.db", ROWS, "1001:500:990:289.11 1:1001:1001:0.00");
}

/* With less memory there is room for the values but not for their copy, and then not for them. */
static void a_large_group_is_exact_in_any_memory(void **state) {
    (void)state;
    write_trace("t.db", "mark 0 any");
    write_script("trace:statistics({ from = '" NUMBERS(200001) "SELECT i FROM n', value = 'i' })",
                 "printf('%d:%d:%g:%g', count, total, median, p99)");
    for (int bytes = 4000000; bytes >= 250000; bytes /= 4) {
        assert_string_equal(
            run_ok("WARPLOG_MEMORY=%d warplog report s.lua t.db --format csv", bytes),
            "row\n200001:20000100000:100000:198000\n");
    }
}

/* At eight bytes each they would not fit, and there is no folder to sort them in. */
static void values_of_few_bytes_stay_in_memory(void **state) {
    (void)state;
    write_trace("t.db", "mark 0 any");
    write_script(
        "trace:statistics({ from = '" NUMBERS(
            200000) "SELECT i FROM n', by = 'i % 8 AS key', value = 'i' }) .. ' WHERE key = 3'",
        "printf('%d:%d:%d:%d:%g', count, total, min, max, median)");
    assert_string_equal(
        run_ok("WARPLOG_MEMORY=1000000 TMPDIR=missing warplog report s.lua t.db --format csv"),
        "row\n25000:2499975000:3:199995:99999\n");
}

/* The relation's numbers must not be taken for the texts that the table declares. */
static void a_table_that_hides_a_relation_gives_no_stray_text(void **state) {
    (void)state;
    write_trace("t.db", "kernel 0 1000000000 k");
    write_script("trace:gather({ keep = 'duration_ns', from = (function(name) "
                 "trace:execute('CREATE TEMP TABLE ' .. name .. '(duration_ns TEXT)') return name "
                 "end)(trace:gather({ from = 'kernel_rows', keep = 'duration_ns' })) })",
                 "duration_ns");
    assert_error("warplog report s.lua t.db", "'relation_1' is not a function");
}

static void spilled_values_of_every_size_come_back(void **state) {
    (void)state;
    write_trace("t.db", "mark 0 any");
    write_script(
        "trace:gather({ from = '" NUMBERS(63) "SELECT i FROM n', keep = { 'i', '1 << i AS up', "
                                              "'-1 << i AS down', 'nullif(i % 2, 1) AS gap', '-5 "
                                              "AS same', 'CAST(i - 9.5 AS REAL) AS real' } })",
        "sum(up = 1 << i AND down = -1 << i AND gap IS nullif(i % 2, 1) AND same = -5 AND real = i "
        "- 9.5)");
    assert_string_equal(run_ok("WARPLOG_MEMORY=1 warplog report s.lua t.db --format csv"),
                        "row\n63\n");
}

static void beside_matches_null_keys(void **state) {
    (void)state;
    write_trace("t.db", "kernel 0 1 k correlation=7; kernel 5 2 k");
    write_script(
        "require('warplog.beside')(trace, trace:statistics({ from = 'kernels', by = { "
        "'correlation', 'name' } }), "
        "{ 'correlation', 'name' }, { { false, 'absent' }, { trace:statistics({ from = 'kernels', "
        "by = { 'correlation', 'name' }, sum = 'duration_ns' }), 'duration_ns AS time' } })",
        "name || quote(correlation) || ':' || time || quote(absent)");
    assert_report("s.lua t.db", ROWS, "kNULL:2NULL k7:1NULL");
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"trace:union({ from = 'kernel_rows', kepe = 'name' })", "takes no field 'kepe'"},
        {"trace:union({ from = 'absent' })", "no such table: absent"},
        {"trace:union({ from = 'kernels', start = 'name' })", "'start' takes an integer"},
        {"trace:sort({ from = 'kernel_rows', by = 'name', keep = 'name' })",
         "two columns are called name"},
        {"trace:gather({ from = 'kernels', keep = 'name' }, { from = 'kernel_rows', keep = 'name' "
         "})",
         "'keep' columns of the same number and types"},
        {"trace:gather({ from = 'kernel_rows', keep = 'start_ns / 2.0' })", "needs CAST"},
        {"trace:gather({ from = 'kernel_rows', keep = 'name', where = 'name +' })", "syntax error"},
        {"trace:join({ from = 'kernel_rows', by = 'name' })", "table expected"},
    };
    write_trace("t.db", "kernel 5 1 k");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_script(cases[i][0], "1");
        assert_error("warplog report s.lua t.db", cases[i][1]);
    }
    assert_error("WARPLOG_MEMORY=1 TMPDIR=missing warplog report kernels t.db",
                 "cannot keep temporary rows in missing");
    assert_error("WARPLOG_MEMORY=lots warplog report kernels t.db", "WARPLOG_MEMORY must be");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(operators_agree_with_naive_models),
        SCRATCH_TEST(they_agree_on_several_threads_in_memory_and_spilled),
        SCRATCH_TEST(expressions_give_what_sqlite_gives),
        SCRATCH_TEST(unions_are_cut_to_the_window_and_other_rows_chosen_by_start),
        SCRATCH_TEST(a_range_that_never_ended_lasts_as_long_as_the_one_around_it),
        SCRATCH_TEST(sums_stop_at_the_end_of_the_range),
        SCRATCH_TEST(many_small_groups_are_sorted_instead),
        SCRATCH_TEST(a_large_group_is_exact_in_any_memory),
        SCRATCH_TEST(values_of_few_bytes_stay_in_memory),
        SCRATCH_TEST(a_table_that_hides_a_relation_gives_no_stray_text),
        SCRATCH_TEST(spilled_values_of_every_size_come_back),
        SCRATCH_TEST(beside_matches_null_keys),
        SCRATCH_TEST(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
