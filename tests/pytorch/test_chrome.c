/* Chrome trace JSON, as PyTorch of several ages and other tools write it. */
#include "tests/support/support.h"

#define FIXTURES "'" SOURCE_DIR "/tests/pytorch/fixtures'"
#define IMPORT "warplog import --force -o t.db "
#define KERNEL_TOTALS "SELECT count(*), sum(duration_ns) FROM kernels"

static void reads_todays_kineto_to_the_nanosecond(void **state) {
    (void)state;
    run_ok(IMPORT FIXTURES "/current.json");
    assert_sql(
        "t.db",
        "SELECT start_ns, duration_ns, process, device, stream, correlation, grid_y, block_x, "
        "registers, shared_bytes FROM kernels WHERE name = 'gemm'",
        "20001|30003|40|0|9|7|2|128|32|1024");
    assert_sql("t.db", "SELECT name, duration_ns, depth FROM ranges ORDER BY start_ns",
               "ProfilerStep#3|100500|0\naten::mm|20000|1");
    assert_sql("t.db", "SELECT name, bytes, pageable FROM copies ORDER BY start_ns",
               "[CUDA memcpy Host-to-Device]|4096|1\n[CUDA memset]|8|null");
    assert_sql("t.db", "SELECT name, thread, correlation FROM api_calls", "cudaLaunchKernel|40|7");
    assert_sql("t.db", "SELECT name, sequence, duration_ns, correlation FROM collectives",
               "0|12|40000|8");
    assert_sql("t.db",
               "SELECT rank, world_size, t.name FROM processes JOIN threads t USING (process)",
               "1|4|main");
    assert_sql("t.db", "SELECT value FROM meta WHERE key = 'origin_unix_ns'",
               "1712195495505583001");
    assert_report(
        "arena t.db",
        "SELECT total_allocations, peak_bytes_allocated, current_bytes_allocated, capacity, "
        "failed_allocations, (SELECT count(*) FROM warnings) FROM report",
        "1|1536|512|4096|1|0");
}

static void reads_old_and_rocm_names(void **state) {
    (void)state;
    run_ok(IMPORT FIXTURES "/old_and_rocm.json");
    assert_sql("t.db", "SELECT name, start_ns, device, stream, process FROM kernels",
               "add|20000|2|7|5");
    assert_sql("t.db", "SELECT name, device, pageable, correlation FROM copies ORDER BY start_ns",
               "[CUDA memcpy Device-to-Host]|2|0|null\n[CUDA memcpy Host-to-Device]|2|null|6");
    assert_sql("t.db", "SELECT name FROM api_calls", "hipLaunchKernel");
    assert_report("arena t.db", "SELECT peak_bytes_allocated, current_bytes_allocated FROM report",
                  "512|0");
}

static void reads_plain_events_in_any_order(void **state) {
    (void)state;
    run_ok(IMPORT FIXTURES "/plain.json");
    assert_sql("t.db",
               "SELECT name, start_ns, duration_ns, depth, domain FROM ranges ORDER BY start_ns",
               "outer|0|30000|0|null\nfetch|2000|40000|null|net\ninner|10000|5000|1|null\n"
               "never ends|35000|null|0|null");
    assert_sql("t.db", "SELECT name FROM marks", "tick");
    assert_sql("t.db", "SELECT name, value FROM counters ORDER BY 1", "queue|2.5\nqueue.depth|4");
}

static void reads_a_file_however_it_was_saved(void **state) {
    (void)state;
    static const char *const savings[] = {
        "gzip -c",
        "sed 's/$/\\r/'",
        "sed '1s/^/\\xef\\xbb\\xbf/'",
        "tr -d '\\n'",
        "sed '1s/^/\\n\\n  /; s/}}$/}},/; $s/,$//'",
    };
    for (size_t i = 0; i < sizeof savings / sizeof savings[0]; i++) {
        run_ok("cat " FIXTURES "/current.json | %s > 'é ä.TXT'", savings[i]);
        assert_string_equal(run_ok("LC_ALL=de_DE.UTF-8 warplog sql 'é ä.TXT' --format csv \"SELECT "
                                   "sum(duration_ns) / 1e3 AS us FROM kernels\" 2>&1"),
                            "us\n71.003\n");
    }
}

static void yields_what_a_cut_off_file_holds(void **state) {
    (void)state;
    run_ok("head -n 6 " FIXTURES "/current.json | head -c -40 > cut.json && " IMPORT "cut.json");
    assert_sql("t.db", KERNEL_TOTALS, "1|30003");
    assert_contains(run_command("warplog report kernels cut.json").err, "incomplete file");
    run_ok("gzip -c " FIXTURES "/current.json | head -c -12 > cut.gz && " IMPORT "cut.gz");
    assert_sql("t.db", KERNEL_TOTALS, "3|71003");
    assert_sql("t.db", "SELECT kind FROM problems", "incomplete file");
}

static void loses_no_file_to_one_bad_event(void **state) {
    (void)state;
    run_ok("LC_ALL=C sed 's/gemm/ge\\xffm/; s/\"bytes\": 8/\"bytes\": 8, \"rate\": inf/' " FIXTURES
           "/current.json > bad.json && " IMPORT "bad.json");
    assert_sql("t.db", "SELECT min(name) FROM kernels", "ge\uFFFDm");
    assert_sql(
        "t.db",
        "SELECT (SELECT count(*) FROM copies), count(*) FROM arena_events WHERE action = 'fail'",
        "2|1");
    assert_sql("t.db", "SELECT kind, count FROM problems", "invalid JSON|1");
}

static void write_events_backwards(int count) {
    run_ok("{ echo '['; seq %d -1 1 | sed "
           "'s/.*/{\"ph\":\"X\",\"name\":\"r\",\"ts\":&,\"dur\":1.5},/';"
           " echo '{}]'; } > many.json",
           count);
}

static void sorts_many_events_that_come_backwards(void **state) {
    (void)state;
    one_layout_only();
    write_events_backwards(140000);
    run_ok(IMPORT "many.json");
    assert_sql("t.db",
               "SELECT count(DISTINCT start_ns), max(start_ns), min(duration_ns) FROM ranges",
               "140000|139999000|1500");
    assert_sql("t.db", "SELECT depth, count(*) FROM ranges GROUP BY 1", "0|70000\n1|70000");
}

/* Failing without a temporary folder shows that these events don't fit in memory. */
static void sorts_more_events_than_it_holds_in_memory(void **state) {
    (void)state;
    one_layout_only();
    write_events_backwards(2400000);
    assert_error("TMPDIR=missing " IMPORT "many.json", "cannot keep temporary rows in missing");
    assert_string_equal(run_ok("ls -A"), "many.json\n");
    run_ok(IMPORT "many.json");
    assert_sql("t.db",
               "SELECT depth, count(*), max(start_ns), min(duration_ns) FROM ranges GROUP BY 1",
               "0|1200000|2399998000|1500\n1|1200000|2399999000|1500");
}

static void refuses_what_is_no_trace_and_leaves_nothing(void **state) {
    (void)state;
    write_file("other.json", "{\"name\": \"package\"}");
    write_file("notes.txt", "some words");
    run_ok("{ echo '{\"traceEvents\":'; head -c 5000 /dev/zero | tr '\\0' '['; } > deep.json;"
           "{ printf '[{\"name\":\"'; head -c 9000000 /dev/zero | tr '\\0' x; } > long.json;"
           "cp " FIXTURES "/plain.json .");
    assert_error(IMPORT "other.json", "holds no trace events");
    assert_error(IMPORT "notes.txt", "notes.txt is not an Nsight Systems");
    assert_error(IMPORT "deep.json", "limit of 256 levels");
    assert_error(IMPORT "long.json", "limit of 8 MiB");
    assert_error("warplog import plain.json -o notes.txt", "--force");
    assert_error("warplog import plain.json -o plain.json --force", "the file being imported");
    assert_string_equal(run_ok("cmp plain.json " FIXTURES "/plain.json && cat notes.txt && ls -A"),
                        "some wordsdeep.json\nlong.json\nnotes.txt\nother.json\nplain.json\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_todays_kineto_to_the_nanosecond),
        SCRATCH_TEST(reads_old_and_rocm_names),
        SCRATCH_TEST(reads_plain_events_in_any_order),
        SCRATCH_TEST(reads_a_file_however_it_was_saved),
        SCRATCH_TEST(yields_what_a_cut_off_file_holds),
        SCRATCH_TEST(loses_no_file_to_one_bad_event),
        SCRATCH_TEST(sorts_many_events_that_come_backwards),
        SCRATCH_TEST(sorts_more_events_than_it_holds_in_memory),
        SCRATCH_TEST(refuses_what_is_no_trace_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
