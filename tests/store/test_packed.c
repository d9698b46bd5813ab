/* `query` repeats itself on the other layout, so plain SQLite on rows is the model throughout. */
#include "tests/support/trace_builder.h"

#include "base/array.h"
#include "store/database.h"
#include "store/packed/codec.h"
#include "store/scan.h"
#include "tests/support/layouts.h"

#include <string.h>

#define EXTENSION BUILD_DIR "/lib/warplog_packed"

enum {
    ROWS = 2 * CHUNK_ROWS + 100
};

/* Kernel i starts at 10 i, and is started by call i. */
static void write_long_trace(void) {
    trace_builder *builder = builder_begin("rows.db");
    store *trace = builder_store(builder);
    builder_add(builder, "mark 0 first");
    for (int64_t i = 0; i < ROWS; i++) {
        kernel_row kernel = KERNEL_ROW_EMPTY;
        kernel.track = 1;
        kernel.start_ns = 10 * i;
        kernel.duration_ns = i % 7 ? i % 7 : CELL_NULL;
        kernel.name = store_name(trace, i % 2 ? "odd" : "even");
        kernel.correlation = i;
        store_append(trace, TABLE_KERNEL_ROWS, &kernel);
        store_append(trace, TABLE_CALL_ROWS, &(call_row){1, 10 * i - 3, 2, kernel.name, i});
    }
    builder_finish(builder);
    run_ok("warplog pack rows.db -o packed.db");
}

static uint64_t random_bits(void) {
    static unsigned short state[3] = {4, 5, 6};
    return (uint64_t)jrand48(state) << 32 ^ (uint32_t)jrand48(state);
}

static void every_kind_of_column_comes_back_bit_for_bit(void **state) {
    (void)state;
    static chunk_column input;
    cell *column = input.cells;
    static cell again[CHUNK_ROWS];
    static const size_t counts[] = {1, 2, 3, 255, 256, 1000, CHUNK_ROWS};
    static const int64_t edges[] = {INT64_MAX, -INT64_MAX, CELL_NULL, 0, -1};
    chunk_encoder *encoder = chunk_encoder_create();
    chunk_decoder *decoder = chunk_decoder_create();
    for (int round = 0; round < 1000; round++) {
        size_t count = counts[random_bits() % COUNT_OF(counts)];
        uint64_t mask = UINT64_MAX >> random_bits() % 64 << random_bits() % 64;
        uint64_t value = random_bits();
        for (size_t i = 0; i < count; i++) {
            value = (round & 1 ? value : 5) + (random_bits() & mask);
            column[i].integer = (int64_t)value;
            if (round & 6 && random_bits() % 3 == 0) {
                column[i].integer = round & 2 ? CELL_NULL : edges[random_bits() % COUNT_OF(edges)];
            }
        }
        chunk_body body;
        assert_true(chunk_encode(encoder, &input, count, 1, &body));
        assert_true(chunk_decode(decoder, body, count, 0, again));
        assert_int_equal(memcmp(again, column, count * sizeof(cell)), 0);
    }
    chunk_encoder_destroy(encoder);
    chunk_decoder_destroy(decoder);
}

static void packing_and_unpacking_give_the_same_database(void **state) {
    (void)state;
    write_trace("t.db", "range 5 - open 0; range -9223372036854775807 9223372036854775807 wide;"
                        "counter 1 c 0.1; counter 2 c -; counter - c -1e308; counter 3 c inf;"
                        "alloc 7 0xffffffffffffff00 104 tag=frame; hardware 1 2 nvml joules=2.5;"
                        "kernel 30 5 add correlation=7; problem lost 3");
    query("t.db",
          "CREATE TABLE \"my notes\" (text, data); CREATE INDEX mine ON \"my notes\" (text);"
          "INSERT INTO \"my notes\" VALUES ('slow', x'00ff');"
          "CREATE VIEW unended AS SELECT name FROM ranges WHERE duration_ns IS NULL");
    run_ok("warplog pack t.db -o packed.db && warplog unpack packed.db -o again.db");
    assert_string_equal(run_ok("sqlite3 again.db .dump"), run_ok("sqlite3 t.db .dump"));
    assert_sql("packed.db", "SELECT * FROM unended; PRAGMA integrity_check", "open\nok");
}

static void comparisons_choose_the_rows_that_sqlite_would(void **state) {
    (void)state;
    write_long_trace();
    static const char *const columns[] = {"start_ns", "rowid", "duration_ns"};
    static const char *const limits[] = {"3",
                                         "8192",
                                         "8193",
                                         "81910",
                                         "81920",
                                         "2.5",
                                         "3.0",
                                         "-1.5",
                                         "'3'",
                                         "'abc'",
                                         "x'00'",
                                         "NULL",
                                         "1e30",
                                         "-1e30",
                                         "9223372036854775807",
                                         "-9223372036854775808"};
    static const char *const comparisons[] = {"=", "<", "<=", ">", ">="};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *sql = "";
        for (size_t j = 0; j < COUNT_OF(limits) * COUNT_OF(comparisons); j++) {
            sql = format_text("%sSELECT count(*), sum(rowid) FROM kernel_rows WHERE %s %s %s;", sql,
                              columns[i], comparisons[j % 5], limits[j / 5]);
        }
        assert_contains(query("packed.db", sql), "0|null");
    }
    assert_sql("packed.db",
               "SELECT correlation FROM kernel_rows WHERE duration_ns IN (2, 1) AND start_ns < 100",
               "1\n2\n8\n9");
    assert_sql("packed.db", "SELECT rowid FROM kernel_rows WHERE start_ns = 50 OR correlation = 9",
               "6\n10");
}

static void joins_are_answered_from_an_index(void **state) {
    (void)state;
    write_long_trace();
    assert_sql(
        "packed.db",
        "SELECT count(*), sum(k.start_ns - c.start_ns) FROM kernels k "
        "LEFT JOIN api_calls c USING (process, correlation);"
        "SELECT count(*) FROM kernel_rows k JOIN call_rows c ON c.correlation = k.correlation "
        "AND c.name = k.name AND c.start_ns < 1000",
        "16484|49452\n101");

    assert_sql("packed.db",
               "SELECT sum(c.start_ns = 10 * (k.rowid * 9973 % 16484) - 3) FROM kernel_rows k "
               "LEFT JOIN call_rows c ON c.rowid = 1 + k.rowid * 9973 % 16484",
               "16484");

    /* Without the index, each row would run a statement over the chunks. */
    failure error;
    sqlite3 *database = database_open_trace("packed.db", false, &error);
    sqlite3_stmt *join = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT (SELECT c.rowid FROM call_rows c WHERE c.correlation = "
                       "k.correlation) - k.rowid FROM kernel_rows k",
                       -1, &join, NULL);
    while (sqlite3_step(join) == SQLITE_ROW) {
        assert_string_equal(sqlite3_column_text(join, 0), "0");
    }
    assert_int_equal(sqlite3_finalize(join), SQLITE_OK);
    int page_reads = 0;
    sqlite3_db_status(database, SQLITE_DBSTATUS_CACHE_HIT, &page_reads, &(int){0}, 0);
    assert_in_range(page_reads, 1, 1000);
    sqlite3_close(database);
}

static void a_time_filter_never_touches_the_chunks_outside_it(void **state) {
    (void)state;
    write_long_trace();
    one_layout_only();
    query("packed.db", "UPDATE packed_bodies SET bytes = x'00' WHERE id IN "
                       "(SELECT body FROM packed_chunks WHERE last_row <> 16384)");
    assert_sql("packed.db", "SELECT count(*) FROM kernels WHERE start_ns BETWEEN 81920 AND 163830",
               "8192");
    assert_report("kernels packed.db --from 81920ns --to 163840ns",
                  "SELECT sum(count + unfinished) FROM report", "8192");
    assert_error("warplog report kernels packed.db", "a chunk is damaged");
}

static void both_layouts_have_the_same_extents(void **state) {
    (void)state;
    write_long_trace();
    for (int packed = 0; packed <= 1; packed++) {
        failure error;
        scan_slice kernels;
        scan_slice copies;
        sqlite3 *database = database_open_trace(packed ? "packed.db" : "rows.db", false, &error);
        assert_succeeds(scan_extent(database, TABLE_KERNEL_ROWS, &kernels, &error), error);
        assert_succeeds(scan_extent(database, TABLE_COPY_ROWS, &copies, &error), error);
        assert_memory_equal(&kernels, (&(scan_slice){1, ROWS}), sizeof kernels);
        assert_memory_equal(&copies, (&(scan_slice){0, 0}), sizeof copies);
        sqlite3_close(database);
    }
}

static void damage_is_an_error(void **state) {
    (void)state;
    write_long_trace();
    static const char *const damages[] = {
        "UPDATE packed_bodies SET bytes = CAST('x' || substr(bytes, 2) AS BLOB)",
        "UPDATE packed_bodies SET bytes = x''",
        "DELETE FROM packed_bodies",
        "UPDATE packed_chunks SET row_count = 100000",
        "UPDATE packed_chunks SET row_count = row_count - 1",
    };
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        run_ok("cp packed.db bad.db");
        query("bad.db", damages[i]);
        assert_error("warplog unpack bad.db -o out.db", "a chunk is damaged");
    }
    query("bad.db", "DROP TABLE packed_chunks; CREATE VIEW packed_chunks AS SELECT 'call_rows' AS "
                    "event_table, 1 AS last_row, 1 AS row_count, 1 AS body, 0 AS earliest_ns, "
                    "0 AS latest_ns FROM call_rows");
    assert_error("warplog unpack bad.db -o out.db", "cannot read");
    assert_string_equal(run_ok("ls -A"), "bad.db\npacked.db\nrows.db\n");
}

static void the_extension_lets_stock_sqlite_read_but_not_write(void **state) {
    (void)state;
    if (IS_SANITIZED) {
        skip(); /* stock sqlite3 can't load a sanitized library */
    }
    write_long_trace();
    assert_contains(run_command("sqlite3 packed.db 'SELECT * FROM kernels'").err, "warplog_packed");
    assert_string_equal(run_ok("sqlite3 -cmd '.load " EXTENSION
                               "' :memory: \"PRAGMA trusted_schema "
                               "= OFF; ATTACH 'packed.db' AS other; SELECT name, count(*) FROM "
                               "other.kernels JOIN other.api_calls USING (name, correlation) "
                               "GROUP BY name\""),
                        "even|8242\nodd|8242\n");
    assert_contains(
        run_command("sqlite3 -cmd '.load " EXTENSION "' packed.db 'DELETE FROM call_rows'").err,
        "may not be modified");
}

static void a_failed_conversion_harms_nothing(void **state) {
    (void)state;
    write_trace("t.db", "range 0 10 a");
    write_file("precious", "words");
    assert_error("warplog pack t.db -o precious", "already exists");
    assert_error("warplog pack precious -o p.db", "not a warplog trace");
    assert_error("warplog pack missing -o p.db", "No such file");
    assert_error("warplog pack t.db", "-o TRACE");
    assert_error("warplog unpack -o p.db", "takes one trace");
    assert_error("ulimit -f 100; warplog pack t.db -o t.db --force", "cannot write");
    run_ok("cp t.db odd.db");
    query("odd.db", "UPDATE range_rows SET depth = 'deep'");
    assert_error("warplog pack odd.db -o p.db", "found text");
    query("odd.db", "ALTER TABLE arena_rows ADD COLUMN mine");
    assert_error("warplog pack odd.db -o p.db", "columns of arena_rows were changed");
    failure error;
    store *live = store_create("live.db", false, &error);
    assert_succeeds(store_go_live(live, &error), error);
    assert_error("warplog pack live.db -o p.db", "still being recorded");
    store_close(live);
    run_ok("rm live.db; warplog pack t.db -o t.db --force");
    assert_sql("t.db", "SELECT name FROM ranges; SELECT count(*) FROM packed_chunks", "a\n1");
    assert_string_equal(run_ok("ls -A"), "odd.db\nprecious\nt.db\n");
}

static void importing_gives_the_same_trace_in_either_layout(void **state) {
    (void)state;
    write_file("t.json", "[{\"ph\": \"X\", \"name\": \"a\", \"pid\": 1, \"tid\": 2, \"ts\": 5, "
                         "\"dur\": 7}]");
    run_ok("warplog import t.json -o rows.db && warplog import --packed t.json -o packed.db && "
           "warplog unpack packed.db -o again.db");
    assert_sql("packed.db", "SELECT name, duration_ns FROM ranges, packed_chunks", "a|7000");
    assert_string_equal(run_ok("sqlite3 again.db .dump"), run_ok("sqlite3 rows.db .dump"));
}

static void a_report_test_also_runs_on_the_other_layout(void **state) {
    (void)state;
    write_trace("t.db", "range 0 10 a");
    const char *twins = twin_arguments("ranges 't.db' --top 1");
    assert_string_equal(without_twin_paths(twins), "ranges 't.db' --top 1");
    assert_contains(twins, twin_of_trace("t.db"));
    assert_sql(twin_of_trace("t.db"), "SELECT event_table FROM packed_chunks", "range_rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_kind_of_column_comes_back_bit_for_bit),
        SCRATCH_TEST(packing_and_unpacking_give_the_same_database),
        SCRATCH_TEST(comparisons_choose_the_rows_that_sqlite_would),
        SCRATCH_TEST(joins_are_answered_from_an_index),
        SCRATCH_TEST(a_time_filter_never_touches_the_chunks_outside_it),
        SCRATCH_TEST(both_layouts_have_the_same_extents),
        SCRATCH_TEST(damage_is_an_error),
        SCRATCH_TEST(the_extension_lets_stock_sqlite_read_but_not_write),
        SCRATCH_TEST(importing_gives_the_same_trace_in_either_layout),
        SCRATCH_TEST(a_report_test_also_runs_on_the_other_layout),
        SCRATCH_TEST(a_failed_conversion_harms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
