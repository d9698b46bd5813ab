/* Statements read: alloc TIME ADDRESS BYTES, fail TIME - BYTES [FREE ON THE DEVICE]. */
#include "tests/support/trace_builder.h"

#define given(events) write_trace("t.db", "with arena=pool;" events)
#define assert_rows(arguments, columns, expected)                                                  \
    assert_report(arguments " t.db", "SELECT " columns " FROM report", expected)

/* A pool of 1000 in a block of the heap, with a pool of 200 inside it in turn. */
#define NESTED                                                                                     \
    "with arena=heap device=0; alloc 1 4096 1000 tag=lent layout=opaque; alloc 2 8192 50 tag=own;" \
    "with arena=outer device=0; reserve 3 4096 1000; alloc 4 4096 200 tag=lent;"                   \
    "alloc 7 4400 300 tag=tensor; free 9 4400;"                                                    \
    "with arena=inner device=0; reserve 5 4096 200; alloc 6 4096 20 tag=word;"

static void the_peak_is_told_by_owner(void **state) {
    (void)state;
    given("inherit 0 900 5 tag=a; alloc 10 0 100 tag=a stack=f/g/h; alloc 30 100 200 stack=f/g/i;"
          "alloc 30 300 50 tag=a; free 30 100; alloc 50 400 10; with arena=- domain=p;"
          "run 5 100 p run=1; stage 8 5 load 0 1; stage 25 10 step 0 1");
    query("t.db", "UPDATE names SET text = replace(text, '/', char(10))");
    assert_rows("peak", "name, bytes, blocks, time, stage",
                "f|200|1|30|step\na|150|2|30|step\n(older than the history)|5|1|30|step");
    assert_rows("peak --depth 2", "name, bytes", "f < g|300\na|50\n(older than the history)|5");
    assert_rows("peak --by stage", "name, bytes", "step|250\nload|100\n(older than the history)|5");
    assert_rows("peak --at 12ns", "sum(bytes), min(stage)", "105|load");
    assert_rows("peak --from 40ns", "sum(bytes), min(time)", "165|50");
    assert_rows("peak --from 31ns --to 40ns", "sum(bytes)", "155");
    assert_rows("peak --from 60ns", "sum(bytes)", "165");
    assert_contains(run_ok("warplog report peak t.db"), "in stage 'step', during run 1 of 'p'");
    assert_error("warplog report peak t.db --arena none", "none is called 'none'");
    assert_error("warplog report peak t.db --depth 0", "--depth");
}

static void skipped_runs_hold_no_peak(void **state) {
    (void)state;
    given("alloc 1 0 900; free 2 0; alloc 11 0 70; with arena=-; range 0 5 step 0; range 10 5 step "
          "0");
    assert_rows("peak --skip-runs 1", "bytes", "70");
}

static void a_byte_of_nested_arenas_counts_once(void **state) {
    (void)state;
    write_trace("t.db", NESTED);
    assert_rows(
        "peak", "name, bytes, time",
        "(unused in outer)|500|7\ntensor|300|7\n(unused in inner)|180|7\nown|50|7\nword|20|7");
    assert_rows("peak --arena outer", "name, bytes", "tensor|300\nlent|200");
    assert_rows(
        "memory --points 1", "name, live_bytes, reserved_bytes, inside",
        "(all "
        "arenas)|1050|1050|null\nheap|1050|null|null\nouter|500|1000|heap\ninner|20|200|outer");
    assert_rows("leaks", "name, bytes", "own|50\nword|20");
    write_trace("t.db",
                "with domain=p; run 0 20 p run=1; stage 0 3 setup 0 1; stage 3 9 work 0 1;" NESTED);
    assert_rows("pipeline", "num_allocs, memory_total, memory_peak, memory_current",
                "3|370|370|70");
    assert_rows("stages", "name, memory_total", "work|320\nsetup|50");
}

static void equal_addresses_alone_are_no_nesting(void **state) {
    (void)state;
    given("reserve 0 0 1000; alloc 1 0 500; alloc 1 4096 500; with arena=offsets; reserve 2 0 100; "
          "alloc 3 0 10;"
          "with arena=other process=2; reserve 4 4096 100; alloc 5 4096 1");
    assert_rows("peak", "sum(bytes)", "1011");
}

/* At the end of run N (from 1) each owner holds what its name says. */
static void write_runs(int count) {
    trace_builder *builder = builder_begin("t.db");
    builder_add(builder, "alloc 1 1 5000 tag=weights arena=pool");
    for (int run = 1; run <= count; run++) {
        int time = run * 100;
        builder_add(builder, "with arena=-; range %d 50 step 0; with arena=pool", time);
        builder_add(builder, "alloc %d %d 16 tag=leak", time + 1, 100000 + run * 16);
        if (run == 2) {
            builder_add(builder, "alloc %d 10000 900 tag=late", time + 2);
        }
        if (run <= count / 3) {
            builder_add(builder, "alloc %d %d 8 tag=cache", time + 3, 200000 + run * 8);
        }
        if (run > 1) {
            builder_add(builder, "free %d 300000; free %d 400000", time + 4, time + 4);
        }
        builder_add(builder, "alloc %d 300000 %d tag=vector; alloc %d 400000 %d tag=noise",
                    time + 5, run * 4, time + 5, 100 + run * 37 % 50);
    }
    builder_add(builder, "reset %d", count * 100 + 90);
    builder_finish(builder);
}

static void only_lasting_growth_is_a_leak(void **state) {
    (void)state;
    write_runs(300);
    assert_rows("leaks", "name, verdict, bytes_per_run, bytes, runs",
                "leak|growing|16|0|300\nvector|growing|4|0|300");
    assert_rows("leaks --to 440ns", "name, verdict",
                "weights|can't tell\nlate|can't tell\nnoise|can't tell\nleak|can't "
                "tell\ncache|can't tell\nvector|can't tell");
    write_runs(4);
    assert_rows("leaks --to 480ns", "name, bytes_per_run",
                "leak|16\nweights|0\nlate|0\nnoise|0\nvector|0\ncache|0");
    assert_contains(run_ok("warplog report leaks t.db --skip-runs 1"),
                    "With 3 finished runs it can't tell");
}

static void a_fragmented_request_names_the_cheapest_stretch(void **state) {
    (void)state;
    given(
        "reserve 0 0 1000; alloc 1 100 10; alloc 1 200 10; alloc 1 300 150; alloc 1 600 40 tag=pin;"
        "alloc 1 800 100; fail 2 - 300; fail 3 - 680; fail 4 - 691; fail 5 - 150");
    assert_rows(
        "oom",
        "verdict, free_bytes, stretch_address, stretch_blocks, stretch_bytes, fits_elsewhere",
        "fragmented|690|0x1c2|1|40|1\nfragmented|690|0x6e|3|200|0\nfull|690|null|null|null|null\n"
        "blocks not visible|690|null|null|null|null");
    assert_rows("oom --to 3ns", "explanation LIKE '%1, of 40 B (pin), which would fit elsewhere.'",
                "1");
    given("reserve 0 0 100; reserve 0 100 100; fail 1 - 150");
    assert_rows("oom", "verdict, explanation LIKE '%No segment is large enough%'", "fragmented|1");
}

static void only_the_same_request_is_a_retry(void **state) {
    (void)state;
    given("reserve 0 0 100; alloc 1 0 100; fail 2 - 60 tag=a; fail 3 - 60 tag=a; fail 3 - 70 "
          "thread=2; free 4 0;"
          "alloc 5 90 1; alloc 6 0 60 tag=a; free 7 0; alloc 8 0 70; fail 9 - 50 tag=a; free 10 0; "
          "alloc 11 0 50 tag=b");
    assert_rows("oom", "verdict", "recovered\nrecovered\nfull\nfull");
    assert_rows("oom --unrecovered", "failure", "3\n4");
}

static void requests_that_fail_together_keep_their_own_stages(void **state) {
    (void)state;
    given("fail 5 - 60; fail 5 - 70 thread=2; with arena=-; range 0 9 load 0;"
          "range 0 9 decode 0 thread=2");
    assert_rows("oom", "bytes, stage", "60|load\n70|decode");
}

static void add_device(trace_builder *builder, const char *events) {
    device_row device = DEVICE_ROW_EMPTY;
    device.process = 1;
    device.device = device.ordinal = 0;
    device.memory_bytes = 10000;
    builder_add(builder, "%s", events);
    store_append(builder_store(builder), TABLE_DEVICE_ROWS, &device);
    builder_finish(builder);
}

static void others_are_blamed_only_when_the_device_is_short(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"alloc 1 4096 9500 layout=opaque; fail 2 - 400", "full|100"},
        {"alloc 1 4096 2000 layout=opaque; fail 2 - 400", "held elsewhere|7600"},
        {"reserve 0 0 1000; alloc 1 0 1000; fail 2 - 400 100", "held elsewhere|8900"},
        {"reserve 0 0 1000; alloc 1 0 1000; reserve 1 0 8800 process=2; fail 2 - 400",
         "held elsewhere|8800"},
        {"reserve 0 0 1000; alloc 1 0 1000; reserve 1 0 5000 process=2; fail 2 - 400", "full|5000"},
        {"reserve 0 0 1000 layout=paged; alloc 1 0 700; fail 2 - 400", "full|null"},
        {"reserve 0 0 1000 partial=1; alloc 1 300 400; fail 2 - 400", "blocks not visible|null"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        add_device(builder_begin("t.db"), format_text("with arena=pool device=0; %s", cases[i][0]));
        assert_rows("oom", "verdict, elsewhere_bytes", cases[i][1]);
    }
}

static void a_process_that_ended_holds_nothing(void **state) {
    (void)state;
    add_device(builder_begin("t.db"),
               "with arena=old device=0 process=2; reserve 1 0 8800; alloc 2 0 900 tag=lost;"
               "with arena=pool process=1; reserve 10 0 1000; alloc 11 0 700 tag=a; fail 12 - 400;"
               "alloc 21 700 300 tag=a; fail 22 - 400");
    assert_rows("oom", "verdict", "held elsewhere\nheld elsewhere");
    assert_rows("peak", "sum(bytes)", "1900");
    query("t.db", "UPDATE process_rows SET end_ns = 15 WHERE id = 2");
    assert_rows("oom", "verdict, elsewhere_bytes", "held elsewhere|8800\nfull|null");
    assert_rows("peak", "name, bytes, time", "lost|900|11\na|700|11");
    assert_rows("peak --at 15ns", "sum(bytes)", "1600");
    assert_rows("peak --at 16ns", "sum(bytes)", "700");
    assert_rows("peak --from 14ns", "sum(bytes)", "1600");
    assert_rows("peak --from 17ns --to 20ns", "sum(bytes)", "700");
    assert_rows("memory --points 1 --from 17ns", "name, live_bytes, reserved_bytes",
                "(all arenas)|1000|1000\npool|1000|1000\nold|0|0");
    assert_rows("leaks", "name, bytes", "a|1000\nlost|900");
    assert_rows("arena --process 2", "current_bytes_allocated", "900");
    query("t.db", "UPDATE process_rows SET end_ns = 30 WHERE id = 1");
    assert_rows("peak --from 40ns", "count(*)", "0");
}

#define COMPACTED                                                                                  \
    "reserve 0 0 1000; alloc 1 0 100; alloc 2 300 100; alloc 3 600 100; defrag_begin 10 "          \
    "tag=slide;"                                                                                   \
    "move 11 300 detail=100; move 12 600 detail=200; defrag_end 15 detail=1;"

static void a_cycle_is_needed_if_the_old_holes_would_not_do(void **state) {
    (void)state;
    given(COMPACTED "alloc 20 300 301 tag=big");
    assert_rows("cycles", "duration, bytes_moved, gain, needed, needed_by, needed_after, strategy",
                "5|200|400|1|big|5|slide");
    given(COMPACTED "alloc 20 300 250; alloc 21 550 210");
    assert_rows("cycles", "needed, needed_bytes", "1|210");
    given(COMPACTED "free 19 200; alloc 20 200 600");
    assert_rows("cycles", "needed", "0");
    given(COMPACTED "alloc 20 300 10; defrag_begin 21; defrag_end 22 detail=1; alloc 23 310 600");
    assert_rows("cycles", "needed", "0\n0");
    given(COMPACTED "defrag_begin 21; defrag_end 22 detail=1; alloc 23 300 600");
    assert_rows("cycles", "needed", "1\n1");
    given("alloc 1 0 1 layout=paged; defrag_begin 2; defrag_end 3 detail=1");
    assert_rows("cycles", "needed", "null");
}

static void what_if_compares_policies(void **state) {
    (void)state;
    given("reserve 0 1000 100; alloc 1 1000 30; alloc 2 1030 5; alloc 3 1035 10; alloc 4 1045 5; "
          "free 5 1000;"
          "free 6 1035; alloc 7 1050 10; alloc 8 1060 30; alloc 9 1090 3");
    assert_rows("what-if", "policy, simulated, high_water, bytes_moved, fits",
                "real|0|93|0|1\nfirst fit|1|80|0|1\nbest fit|1|53|0|1\nbuddy|1|68|0|1\n"
                "best fit with compaction|1|53|0|1\nlower bound|0|53|null|null");
    assert_rows("what-if --capacity 52", "fails_at", "null\n8\n9\n3\n9\nnull");
    assert_error("warplog report what-if t.db --capacity 0", "--capacity");
}

static void downsampling_hides_no_peak(void **state) {
    (void)state;
    given("reserve 0 0 1000; alloc 0 0 10; alloc 333 400 600; free 333 400; alloc 999 10 5");
    assert_rows("memory --points 4",
                "time, live_bytes, lowest_bytes, reserved_bytes, fragmentation",
                "0|10|0|1000|0\n333|610|10|1000|0\n500|10|10|1000|0\n999|15|10|1000|0");
    assert_rows("memory --points 1 --from 400ns --to 500ns", "time, live_bytes", "400|10");
    assert_contains(run_ok("warplog report memory t.db"), "610 B │");
    assert_error("warplog report memory t.db --points 0", "--points");
}

static const char *script(const char *body) {
    write_file(
        "s.lua",
        format_text(
            "return { columns = { { name = 'line' } }, run = function(trace, _, out)"
            " local function say(...) out:row({ line = table.concat({ ... }, ' ') }) end %s end }",
            body));
    return "warplog report s.lua t.db";
}

static void a_script_walks_the_replay(void **state) {
    (void)state;
    given(COMPACTED "reserve 16 2000 10");
    script("local replay <close> = trace:replay() replay:advance(3)"
           " for hole in replay:holes(1) do say(hole.address, hole.bytes) end"
           " local event = replay:next('defrag_end') say(event.action, event.position, "
           "replay:level(1).largest_free)"
           " for block in replay:blocks(1, 150) do say(block.address, block.start_ns) "
           "replay:advance() end"
           " for segment in replay:segments(1) do say(segment.bytes) end");
    assert_rows("s.lua", "line",
                "100 200\n400 200\n700 300\ndefrag_end 8 700\n100 2\n200 3\n1000\n10");
    assert_error(script("local r = trace:replay() r:advance(9) r:advance(1)"), "past that time");
    assert_error(script("trace:replay():level(7)"), "no arena has this id");
    assert_error(script("local f do local r <close> = trace:replay() f = r:holes(1) end f()"),
                 "closed");
    assert_error(script("trace:levels({ slice = 3 })"), "no field 'slice'");
    assert_error(script("trace:address_map({ slices = 1e6, bands = 1e6 })"), "fewer arenas");
}

static void the_address_map_leaves_out_gaps(void **state) {
    (void)state;
    given("reserve 0 1000 100; alloc 0 1000 50; reserve 10 9000 100; alloc 15 9000 100; free 19 "
          "1000");
    script(
        "for c in trace:rows('SELECT * FROM ' .. trace:address_map({ slices = 2, bands = 2 })) do"
        " say(c.address, c.start_ns, c.live, c.reserved) end");
    assert_rows("s.lua", "line",
                "1000 0 0.5 1.0\n1000 10 0.45 1.0\n9000 0 0.0 0.0\n9000 10 0.5 1.0");
}

static void a_trace_without_arenas_has_no_rows(void **state) {
    (void)state;
    write_trace("t.db", "range 0 5 step 0");
    static const char *const reports[] = {"peak", "leaks", "oom", "cycles", "what-if", "memory"};
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++) {
        assert_report(format_text("%s t.db", reports[i]), "SELECT count(*) FROM report", "0");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_peak_is_told_by_owner),
        SCRATCH_TEST(skipped_runs_hold_no_peak),
        SCRATCH_TEST(a_byte_of_nested_arenas_counts_once),
        SCRATCH_TEST(equal_addresses_alone_are_no_nesting),
        SCRATCH_TEST(only_lasting_growth_is_a_leak),
        SCRATCH_TEST(a_fragmented_request_names_the_cheapest_stretch),
        SCRATCH_TEST(only_the_same_request_is_a_retry),
        SCRATCH_TEST(requests_that_fail_together_keep_their_own_stages),
        SCRATCH_TEST(others_are_blamed_only_when_the_device_is_short),
        SCRATCH_TEST(a_process_that_ended_holds_nothing),
        SCRATCH_TEST(a_cycle_is_needed_if_the_old_holes_would_not_do),
        SCRATCH_TEST(what_if_compares_policies),
        SCRATCH_TEST(downsampling_hides_no_peak),
        SCRATCH_TEST(a_script_walks_the_replay),
        SCRATCH_TEST(the_address_map_leaves_out_gaps),
        SCRATCH_TEST(a_trace_without_arenas_has_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
