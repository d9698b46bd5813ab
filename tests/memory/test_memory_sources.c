/* Where arenas and their owners come from, besides the C API's own tags. */
#include "tests/support/support.h"

#define HERE SOURCE_DIR "/tests/memory"
#define PROBLEMS "SELECT kind FROM problems"

static command_result train(const char *environment, const char *job) {
    need_program("python3");
    return run_command("PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=.:" HERE "/stand_in %s warplog record "
                       "--force -o t.db --torch-memory -- python3 " HERE "/programs/train.py %s",
                       environment, job);
}

static void pytorchs_blocks_join_the_trace_at_exit(void **state) {
    (void)state;
    write_file("sitecustomize.py", "print('its own')");
    command_result result = train("", "healthy");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.out, "its own\n");
    assert_report("peak t.db",
                  "SELECT name LIKE '%/train.py:% healthy', bytes, arena, device FROM report",
                  "1|262144|pytorch|0\n1|512|pytorch|0");
    assert_sql("t.db",
               "SELECT min(start_ns) > 0, max(start_ns) < (SELECT value FROM meta WHERE key = "
               "'end_ns') FROM arena_events",
               "1|1");
    assert_sql("t.db", PROBLEMS, "");
    assert_string_equal(run_ok("ls"), "sitecustomize.py\nt.db\n");
}

static void its_failures_get_their_verdicts(void **state) {
    (void)state;
    assert_int_equal(train("", "fragment").status, 1);
    assert_report(
        "oom t.db",
        "SELECT verdict, free_bytes, largest_free, stretch_blocks, fits_elsewhere FROM report",
        "fragmented|2097152|262144|1|1");
    assert_int_equal(train("", "leak").status, 1);
    assert_report("oom t.db", "SELECT verdict FROM report", "leaking");
    assert_report("leaks t.db", "SELECT verdict, bytes_per_run FROM report", "growing|131072");
}

static void a_failure_outlives_a_kill_and_the_historys_end(void **state) {
    (void)state;
    assert_int_equal(train("", "killed").status, 137);
    assert_report("oom t.db", "SELECT verdict FROM report", "fragmented");
    assert_int_equal(train("WARPLOG_TORCH_ENTRIES=60", "carry_on").status, 0);
    assert_report("oom t.db", "SELECT verdict FROM report", "fragmented");
    assert_report("arena t.db",
                  "SELECT total_allocations, current_bytes_allocated, complete FROM report",
                  "36|2097152|1");
    assert_report("arena t.db", "SELECT count(*) FROM warnings", "1");
    assert_sql("t.db", PROBLEMS, "restarts of PyTorch's history");
}

static void a_failure_outlives_a_kill_of_the_recorder(void **state) {
    (void)state;
    assert_int_equal(train("", "killed_with_recorder").status, 137);
    assert_report("oom t.db", "SELECT verdict FROM report", "fragmented");
    assert_sql(
        "t.db",
        "SELECT max(start_ns) <= (SELECT value FROM meta WHERE key = 'end_ns') FROM arena_events",
        "1");
    assert_string_equal(run_ok("ls"), "t.db\n");
}

static void each_worker_has_its_own_arena(void **state) {
    (void)state;
    assert_int_equal(train("", "workers").status, 0);
    assert_report("arena t.db",
                  "SELECT count(DISTINCT process), sum(total_allocations) FROM report", "2|4");
}

static void the_program_runs_on_where_there_is_no_history(void **state) {
    (void)state;
    command_result result = train("BACKEND=cudaMallocAsync", "healthy");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "PyTorch memory not recorded: RuntimeError: cudaMallocAsync");
    assert_contains(train("", "idle").err, "PyTorch never started CUDA");
}

static void a_real_snapshots_peak_is_told_by_source_line(void **state) {
    (void)state;
    run_ok("warplog import '%s' -o t.db", test_data("snapshots/training.pickle"));
    assert_report("peak t.db",
                  "SELECT sum(bytes), sum(name = '(older than the history)'),"
                  " sum(name LIKE '%/model.py:39 forward'), sum(name LIKE '%NegBackward0%'),"
                  " sum(name LIKE '%/torch/nn/%' OR name = '(untagged)') FROM report",
                  "12426630144|1|1|1|0");
    assert_report("peak t.db --depth 4", "SELECT sum(bytes) FROM report", "12426630144");

    need_program("python3");
    write_file("holes.lua", "return { columns = { { name = 'address', type = 'integer' },"
                            "  { name = 'bytes', type = 'bytes' } }, run = function(trace, _, out)"
                            "  local replay = trace:replay() replay:advance()"
                            "  for hole in replay:holes(1) do out:row(hole) end end }");
    const char *expected = run_ok("python3 " HERE "/programs/free_regions.py '%s'",
                                  test_data("snapshots/training.pickle"));
    assert_contains(expected, "\n");
    assert_report("holes.lua t.db", "SELECT * FROM report", expected);
}

static void nvtx_heaps_are_arenas(void **state) {
    (void)state;
    need_program("nvtx_memory_program");
    run_ok("nvtx_memory_program && warplog record --no-cuda -o t.db -- nvtx_memory_program");
    assert_report("arena t.db",
                  "SELECT name, device, total_allocations, current_bytes_allocated, "
                  "peak_bytes_allocated, capacity FROM report",
                  "pool|1|4|1100|1100|4096\nlibrary|null|2|0|64|0\nNVTX regions|null|1|7|7|null");
    assert_report("peak t.db --device 1", "SELECT name, bytes FROM report",
                  "(untagged)|1000\nwëights|100");
    assert_report("arena t.db", "SELECT * FROM warnings", "");
}

static void stacks_stand_in_for_tags(void **state) {
    (void)state;
    static const char short_names[] = "SELECT replace(name, rtrim(substr(name, 1, instr(name, "
                                      "'.cpp')), 'stack.'), ''), bytes FROM report";
    run_ok("warplog record --stacks -o t.db -- stacks_program");
    assert_report("peak t.db", short_names, "stacks.cpp:8 take|307\nnamed|16");
    assert_report("peak t.db --depth 2", format_text("%s WHERE bytes <> 16", short_names),
                  "stacks.cpp:8 take < stacks.cpp:13 model::load(unsigned int, unsigned long)|300\n"
                  "stacks.cpp:8 take < stacks.cpp:23 main|7");
    assert_sql("t.db",
               "SELECT requested_bytes, stream, stack LIKE '%main%' FROM arena_events WHERE bytes "
               "IN (16, 1)",
               "9|4|1\nnull|null|1");
    run_ok("warplog record -o t.db --force -- stacks_program");
    assert_sql("t.db", "SELECT count(*), count(stack) FROM arena_events", "6|0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(pytorchs_blocks_join_the_trace_at_exit),
        SCRATCH_TEST(its_failures_get_their_verdicts),
        SCRATCH_TEST(a_failure_outlives_a_kill_and_the_historys_end),
        SCRATCH_TEST(a_failure_outlives_a_kill_of_the_recorder),
        SCRATCH_TEST(each_worker_has_its_own_arena),
        SCRATCH_TEST(the_program_runs_on_where_there_is_no_history),
        SCRATCH_TEST(a_real_snapshots_peak_is_told_by_source_line),
        SCRATCH_TEST(nvtx_heaps_are_arenas),
        SCRATCH_TEST(stacks_stand_in_for_tags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
