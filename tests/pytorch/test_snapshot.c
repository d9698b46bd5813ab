/* PyTorch memory snapshots. fixtures/make_snapshot.py shows what the fixture holds. */
#include "tests/support/support.h"

#define SNAPSHOT "'" SOURCE_DIR "/tests/pytorch/fixtures/snapshot.pickle'"

static void counts_older_blocks_as_live_but_not_as_allocations(void **state) {
    (void)state;
    run_ok("gzip -c " SNAPSHOT " > snapshot && warplog import snapshot -o t.db");
    assert_report(
        "arena t.db",
        "SELECT total_allocations, total_bytes_allocated, peak_bytes_allocated, "
        "current_bytes_allocated, capacity, failed_allocations FROM report WHERE device = 0",
        "2|2560|3584|1536|8192|1");
    assert_report("defrag t.db", "SELECT largest_free, free_bytes FROM report WHERE device = 0",
                  "4608|6656");
    assert_sql(
        "t.db",
        "SELECT start_ns, bytes, tag LIKE '%model.py:12%' FROM arena_events WHERE action = 'fail'",
        "4000|6144|1");
    assert_sql("t.db", "SELECT count(*) FROM problems", "0");
}

static void grows_and_shrinks_an_expandable_segment(void **state) {
    (void)state;
    assert_report("arena " SNAPSHOT,
                  "SELECT capacity, peak_capacity, segments FROM report WHERE device = 1",
                  "4096|8192|1");
}

static void runs_nothing_and_refuses_the_rest(void **state) {
    (void)state;
    write_file("code.pickle", "\x80\x02"
                              "cos\nsystem\nU\x09touch ran\x85R.");
    write_file("other.pickle", "\x80\x04}.");
    run_ok("head -c 300 " SNAPSHOT " > cut.pickle;"
           "{ printf '\\200\\4'; head -c 999 /dev/zero | tr '\\0' '('; } > deep.pickle;"
           "printf '\\200\\4X\\377\\377\\377\\177' > long.pickle");
    assert_error("warplog report code.pickle", "nothing in it was run");
    assert_error("warplog report other.pickle", "not a PyTorch memory snapshot");
    assert_error("warplog import cut.pickle -o t.db", "cut off");
    assert_error("warplog report deep.pickle", "limit of 256 levels");
    assert_error("warplog report long.pickle", "limit of 8 MiB");
    assert_string_equal(run_command("ls -A | grep -v pickle").out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(counts_older_blocks_as_live_but_not_as_allocations),
        SCRATCH_TEST(grows_and_shrinks_an_expandable_segment),
        SCRATCH_TEST(runs_nothing_and_refuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
