#include "tests/support/support.h"

#include "base/array.h"
#include "store/database.h"
#include "store/store.h"

#include <stdlib.h>

static failure error;

static store *create(bool overwrite) {
    store *trace = store_create("t.db", overwrite, &error);
    assert_succeeds(trace, error);
    return trace;
}

static void finish(store *trace) {
    assert_succeeds(store_finish(trace, &error), error);
    store_close(trace);
}

static void add_range(store *trace, const char *name, int64_t start_ns, int64_t duration_ns) {
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_RANGE;
    range_row row = RANGE_ROW_EMPTY;
    row.track = store_track(trace, &track);
    row.name = store_name(trace, name);
    row.start_ns = start_ns;
    row.duration_ns = duration_ns;
    store_append(trace, TABLE_RANGE_ROWS, &row);
}

static void every_view_opens_in_plain_sqlite(void **state) {
    (void)state;
    finish(create(false));
    const char *selects = query("t.db", "SELECT 'SELECT * FROM ' || name || ';' FROM sqlite_schema "
                                        "WHERE type = 'view'");
    assert_contains(selects, "FROM defrag_cycles;");
    assert_sql("t.db", selects, "");
}

static void a_column_that_starts_null_keeps_later_values(void **state) {
    (void)state;
    store *trace = create(false);
    for (int i = 0; i < 10000; i++) {
        add_range(trace, "r", i, i < 9000 ? CELL_NULL : 2);
    }
    finish(trace);
    assert_sql("t.db", "SELECT count(*), sum(start_ns), sum(duration_ns) FROM ranges",
               "10000|49995000|2000");
}

static void names_become_valid_utf8(void **state) {
    (void)state;
    store *trace = create(false);
    assert_int_equal(store_name(trace, "a\xFF"), store_name(trace, "a\uFFFD"));
    store_name_bytes(trace, "b\0c", 3);
    store_name(trace, "");
    store_name(trace, "é\xE2\x82");
    finish(trace);
    assert_sql("t.db", "SELECT text FROM names", "a\uFFFD\nb\uFFFDc\n\né\uFFFD\uFFFD");
}

static void an_unfinished_store_leaves_the_old_file_alone(void **state) {
    (void)state;
    write_file("t.db", "precious");
    assert_null(store_create("t.db", false, &error));
    assert_contains(error.message, "already exists");
    store *trace = create(true);
    add_range(trace, "r", 0, 1);
    assert_succeeds(store_commit(trace, &error), error);
    store_close(trace);
    assert_string_equal(read_file("t.db"), "precious");
    assert_string_equal(run_ok("ls -A"), "t.db\n");
}

static void check_resuming(store *trace) {
    assert_succeeds(store_go_live(trace, &error), error);
    process_row process = PROCESS_ROW_EMPTY;
    process.pid = 7;
    store_add_process(trace, &process);
    add_range(trace, "done", 0, 5);
    store_problem(trace, "lost", 7, NULL, 2);
    store_save_state(trace, "position", 8);
    store_begin_provisional(trace, TABLE_RANGE_ROWS);
    add_range(trace, "open", 1, CELL_NULL);
    assert_succeeds(store_commit(trace, &error), error);
    assert_sql("t.db", "SELECT name, duration_ns FROM ranges", "done|5\nopen|null");
    add_range(trace, "never committed", 2, 1);
    store_close(trace);

    trace = store_resume("t.db", &error);
    assert_succeeds(trace, error);
    void *saved = NULL;
    size_t length = 0;
    assert_succeeds(store_load_state(trace, &saved, &length, &error), error);
    assert_int_equal(length, 8);
    assert_memory_equal(saved, "position", 8);
    free(saved);
    assert_int_equal(store_add_process(trace, &process), 10000007);
    add_range(trace, "open", 1, 9);
    store_problem(trace, "lost", 7, NULL, 3);
    finish(trace);
    assert_sql("t.db", "SELECT name, duration_ns FROM ranges", "done|5\nopen|9");
    assert_sql("t.db", "SELECT kind, count FROM problems; SELECT count(*) FROM track_rows",
               "lost|5\n1");
    assert_sql("t.db", "PRAGMA journal_mode", "delete");
    assert_string_equal(run_ok("ls -A"), "t.db\n");
}

static void a_resumed_store_carries_on_from_the_last_commit(void **state) {
    (void)state;
    check_resuming(create(false));
    store *trace = create(true);
    store_use_packed_layout(trace);
    check_resuming(trace);
    assert_sql("t.db", "SELECT count(*) FROM packed_bodies", "2");
}

static void each_kind_of_wrong_file_is_named(void **state) {
    (void)state;
    finish(create(false));
    query("t.db", "PRAGMA user_version = 99");
    write_file("empty", "");
    write_file("text", "These are words, and not a database at all.");
    write_file("foreign", "");
    query("foreign", "CREATE TABLE t (x)");
    const char *cases[][2] = {{"missing", "No such file"}, {"empty", "is empty"},
                              {"text", "not a warplog"},   {"foreign", "SQLite database, but"},
                              {"t.db", "newer warplog"},   {".", "not a regular file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(database_open_trace(cases[i][0], false, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_view_opens_in_plain_sqlite),
        SCRATCH_TEST(a_column_that_starts_null_keeps_later_values),
        SCRATCH_TEST(names_become_valid_utf8),
        SCRATCH_TEST(an_unfinished_store_leaves_the_old_file_alone),
        SCRATCH_TEST(a_resumed_store_carries_on_from_the_last_commit),
        SCRATCH_TEST(each_kind_of_wrong_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
