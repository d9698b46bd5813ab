/* Statements read: alloc TIME ADDRESS BYTES, move TIME FROM detail=TO, rollback TIME detail=N. */
#include "tests/support/trace_builder.h"

static void given(const char *events) {
    write_trace("t.db", format_text("with arena=pool; %s", events));
}

#define assert_row(arguments, columns, expected)                                                   \
    assert_report(arguments " t.db", "SELECT " columns " FROM report", expected)
#define assert_problems(expected)                                                                  \
    assert_string_equal(                                                                           \
        run_ok("warplog sql t.db 'SELECT count, kind FROM problems' --format csv | tail -n +2 | "  \
               "tr -d '\\r'"),                                                                     \
        expected)

#define BASICS                                                                                     \
    "total_allocations, total_bytes_allocated, current_bytes_allocated, peak_bytes_allocated"
#define EXAMPLE BASICS ", average_allocation_size * 1.0, utilization_ratio * 1.0"
#define THREE_BLOCKS "reserve 0 0 1000; alloc 1 0 100; alloc 2 300 100; alloc 3 600 100;"

static void the_arena_examples_hold(void **state) {
    (void)state;
    given("reserve 0 0 4096; alloc 10 0 104; alloc 510 104 200");
    assert_row("arena", EXAMPLE, "2|304|304|304|152|0.07421875");
    assert_row("arena", "first_allocation_time, last_allocation_time, allocation_rate, capacity",
               "10|510|4000000|4096");
    given("reserve 0 0 4096; alloc 1 0 104; alloc 2 104 200; reset 3");
    assert_row("arena", EXAMPLE ", reset_count, peak_utilization, peak_time",
               "2|304|0|304|152|0|1|0.07421875|2");
    given("reserve 0 0 4096; alloc 1 0 104; checkpoint 2; alloc 3 104 200; rollback 4 detail=2");
    assert_row("arena", EXAMPLE, "2|304|104|304|152|0.025390625");
    given("reserve 0 0 4096; alloc 1 0 64; checkpoint 2; alloc 3 64 128; checkpoint 4;"
          "alloc 5 192 256; rollback 6 detail=2");
    assert_row("arena", EXAMPLE ", checkpoint_count, rollback_count",
               "3|448|64|448|149.333333|0.015625|2|1");
    assert_problems("");
}

static void the_defrag_example_holds(void **state) {
    (void)state;
    given(THREE_BLOCKS);
    assert_row("defrag", "current_fragmentation, largest_free, total_cycles, compaction_efficiency",
               "0.571428571|300|0|null");
    given(THREE_BLOCKS "defrag_begin 10; move 11 300 detail=100; move 12 600 detail=200;"
                       "defrag_end 30 detail=1");
    assert_row("defrag",
               "total_bytes_moved, objects_relocated, current_fragmentation, peak_fragmentation,"
               "average_fragmentation_reduction, compaction_efficiency, total_time_spent",
               "200|2|0|0.571428571|0.571428571|2|20");
    assert_row("arena", BASICS, "3|300|300|300");
}

static void a_cycle_that_never_ended_has_failed(void **state) {
    (void)state;
    given(THREE_BLOCKS "defrag_begin 10; defrag_end 14 detail=0; defrag_begin 20;"
                       "defrag_begin 30; move 31 600 detail=550");
    assert_row("defrag",
               "total_cycles, successful_cycles, failed_cycles, average_cycle_time,"
               "average_fragmentation_reduction, compaction_efficiency, largest_free",
               "3|0|3|4|null|0.5|350");
    assert_problems("");
}

static void free_space_is_told_by_segment(void **state) {
    (void)state;
    given("reserve 0 0 100; reserve 1 100 300; reserve 2 1000 50");
    assert_row("defrag", "peak_fragmentation, releasable_bytes, stranded_bytes", "0|450|0");
    given("reserve 0 0 100; reserve 1 100 300; reserve 2 1000 50; alloc 3 90 20; alloc 4 200 10");
    assert_row("defrag", "current_fragmentation, largest_free, releasable_bytes, stranded_bytes",
               "0.214285714|190|50|370");
    assert_problems("");
}

static void segments_may_merge_under_live_blocks(void **state) {
    (void)state;
    given("reserve 0 0 100; reserve 0 200 100; alloc 1 250 50; release 5 200; resize 5 0 300");
    assert_row("arena", "current_bytes_allocated, capacity, peak_utilization", "50|300|0.25");
    assert_row("defrag", "largest_free", "250");
    assert_problems("");
}

static void what_was_not_measured_is_null(void **state) {
    (void)state;
    given("alloc 5 0 100");
    assert_row("arena", "capacity, peak_utilization, allocation_rate", "null|null|null");
    assert_row("defrag", "count(*)", "0");
    given("reserve 0 0 400 layout=1; alloc 1 0 100; alloc 2 1 100; alloc 3 2 100; free 4 1");
    assert_row("arena", "layout, utilization_ratio, peak_utilization", "paged|0.5|0.75");
    assert_row("defrag", "peak_fragmentation, largest_free", "null|null");
    assert_problems("");
    given("capacity 0 - 1000 layout=2; alloc 1 64 100; capacity 2 - 500");
    assert_row("arena", "capacity, peak_capacity, peak_utilization", "500|1000|0.2");
}

static void each_inconsistency_is_counted_and_named(void **state) {
    (void)state;
    const char *cases[][3] = {
        {"free 5 50; free 6 0; free 7 0", "2,frees or moves of an unknown address", "200"},
        {"alloc 5 50 300", "1,allocations over a live block", "400"},
        {"alloc 5 990 20", "1,blocks outside every segment", "320"},
        {"checkpoint 5; reset 6; rollback 7 detail=4", "1,rollbacks to a stale checkpoint", "0"},
        {"checkpoint 5; checkpoint 6; rollback 7 detail=4; alloc 8 100 1; rollback 9 detail=5",
         "1,rollbacks to a stale checkpoint", "301"},
        {"release 5 8", "1,releases of an unknown segment", "300"},
        {"release 5 0", "1,segments released with live blocks", "300"},
        {"reserve 5 0 2000", "1,overlapping segments", "300"},
        {"move 5 0 detail=1; defrag_end 6 detail=1", "2,defrag events outside a cycle", "300"},
        {"defrag_begin 5; move 6 0 detail=300; move 7 300 detail=0; free 8 0; free 9 300",
         "1,moves onto a live block", "100"},
        {"alloc 5 100 -7; free 6 100", "1,arena events with an impossible size or action", "300"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        given(format_text(THREE_BLOCKS "%s", cases[i][0]));
        assert_problems(format_text("%s\n", cases[i][1]));
        assert_row("arena", "current_bytes_allocated", cases[i][2]);
        assert_contains(query_report("defrag t.db", "SELECT * FROM warnings"), cases[i][1] + 2);
    }
}

static void older_blocks_are_live_but_not_counted(void **state) {
    (void)state;
    given("reserve 0 0 100; inherit 0 40 20; inherit 0 0 40; alloc 1 60 10; extent 1 60 40;"
          "rollback 2; free 3 0");
    assert_row("arena", BASICS, "1|10|20|70");
    given("reserve 0 0 100; inherit 0 40 20; inherit 0 0 40; alloc 1 60 10; extent 1 60 30");
    assert_row("defrag", "peak_fragmentation, largest_free", "0|10");
    given("alloc 1 0 10 partial=1; free 2 500");
    assert_problems("");
    assert_row("arena", "current_bytes_allocated, complete", "10|0");
}

static void blocks_need_no_address_or_size(void **state) {
    (void)state;
    given("alloc 1 - 30; alloc 2 - 30; alloc 3 - 50; free 4 - 30; alloc 5 8 0; alloc 6 8 4;"
          "free 7 8; free 8 8");
    assert_row("arena", BASICS ", live_blocks", "5|114|80|110|2");
    assert_problems("");
}

static void addresses_are_unsigned(void **state) {
    (void)state;
    given("reserve 0 9223372036854775708 400; alloc 1 9223372036854775708 50; alloc 2 - 100;"
          "alloc 3 -9223372036854775558 50");
    assert_row("defrag", "largest_free, free_bytes", "150|200");
    assert_problems("");
}

static void order_comes_from_the_sequence_else_the_time(void **state) {
    (void)state;
    given("alloc 8 0 7 sequence=2; free 9 0 sequence=1; alloc 10 0 100 sequence=0");
    assert_row("arena", BASICS ", first_allocation_time", "2|107|7|100|8");
    assert_problems("");
    given("alloc 9 0 7 sequence=-; alloc 5 0 100 sequence=-; free 5 0 sequence=-");
    assert_row("arena", BASICS, "2|107|7|100");
    assert_problems("");
    given("defrag_begin 9; defrag_end 8 detail=1");
    assert_row("defrag", "total_time_spent", "0");
}

static void a_gap_makes_later_figures_unreliable(void **state) {
    (void)state;
    given("alloc 1 0 10 sequence=0; alloc 5 10 10 sequence=1; alloc 2000000000 20 1 sequence=5");
    assert_problems("3,missing arena events\n");
    assert_row("arena", "current_bytes_allocated, complete", "21|0");
    assert_contains(query_report("arena t.db", "SELECT * FROM warnings"), "from 2.000000 s");
    assert_row("arena --to 3ns", "current_bytes_allocated, complete", "10|1");
}

static void a_window_counts_its_own_events_over_earlier_history(void **state) {
    (void)state;
    given("reserve 0 0 1000; alloc 1 0 900; free 2 0; alloc 3 0 100; alloc 20 200 50; free 25 0;"
          "fail 26 - 5000; alloc 40 300 600; with arena=-; range 19 3 step 0");
    assert_row("arena --from 10ns --to 30ns", BASICS ", failed_allocations", "1|50|50|150|1");
    assert_row("arena --from 10ns --to 15ns", BASICS, "0|0|100|100");
    assert_row("arena --from 21ns --to 30ns", BASICS, "0|0|50|150");
    assert_row("arena --within step", BASICS, "1|50|150|150");
    assert_row("defrag --to 30ns", "largest_free, free_bytes", "750|950");
}

static void arenas_are_told_apart_by_process_and_device(void **state) {
    (void)state;
    given("alloc 1 0 1; alloc 2 0 2 device=0; alloc 3 0 3 device=0 process=2");
    assert_row("arena", "process, device, peak_bytes_allocated", "2|0|3\n1|0|2\n1|null|1");
    assert_row("arena --device 0 --process 1", "peak_bytes_allocated", "2");
    assert_problems("");
}

static void a_script_can_read_every_block(void **state) {
    (void)state;
    given("inherit 0 90 1; alloc 1 0 10; checkpoint 2; alloc 3 10 20 thread=7; alloc 4 30 30;"
          "free 5 30; rollback 9 detail=2");
    write_file("blocks.lua",
               "return { summary = 'Blocks', columns = {{name = 'line', type = 'text', help = ''}},"
               "  run = function(trace, _, out)"
               "    for row in trace:rows([[SELECT printf('%d %d %d %s', start_ns, thread, bytes,"
               "        coalesce(end_ns, 'live')) AS line FROM ]] .. trace:blocks()"
               "        .. ' ORDER BY start_ns') do out:row(row) end end }");
    assert_row("blocks.lua", "line", "1 1 10 live\n3 7 20 9\n4 1 30 5");
    assert_row("blocks.lua --from 2ns --to 6ns", "line", "3 7 20 live\n4 1 30 5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_arena_examples_hold),
        SCRATCH_TEST(the_defrag_example_holds),
        SCRATCH_TEST(a_cycle_that_never_ended_has_failed),
        SCRATCH_TEST(free_space_is_told_by_segment),
        SCRATCH_TEST(segments_may_merge_under_live_blocks),
        SCRATCH_TEST(what_was_not_measured_is_null),
        SCRATCH_TEST(each_inconsistency_is_counted_and_named),
        SCRATCH_TEST(older_blocks_are_live_but_not_counted),
        SCRATCH_TEST(blocks_need_no_address_or_size),
        SCRATCH_TEST(addresses_are_unsigned),
        SCRATCH_TEST(order_comes_from_the_sequence_else_the_time),
        SCRATCH_TEST(a_gap_makes_later_figures_unreliable),
        SCRATCH_TEST(a_window_counts_its_own_events_over_earlier_history),
        SCRATCH_TEST(arenas_are_told_apart_by_process_and_device),
        SCRATCH_TEST(a_script_can_read_every_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
