#include "tests/support/trace_builder.h"

#define STRAGGLER "SELECT rank, name, excess FROM report WHERE straggler"

/* Two runs of 1000 ns. Compute takes `own_ns`, and the rest is spent in the stage "exchange". */
static void write_rank(int rank, int own_ns, const char *exchange, bool has_collectives) {
    const char *path = format_text("%d.db", rank);
    trace_builder *builder = builder_begin(path);
    for (int run = 0; run < 2; run++) {
        int start = run * 1000 + rank * 77777; /* each rank has a clock of its own */
        builder_add(builder, "with domain=step; run %d 1000 step run=%d; stage %d %d forward 0 %d",
                    start, run + 1, start, own_ns, run + 1);
        builder_add(builder, "stage %d %d compute 1 %d", start + 50, own_ns - 50, run + 1);
        builder_add(builder, "stage %d %d %s 0 %d", start + own_ns, 1000 - own_ns, exchange,
                    run + 1);
        if (has_collectives) {
            builder_add(builder, "collective %d %d world %d", start + own_ns, 1000 - own_ns, run);
        }
    }
    builder_finish(builder);
    query(path, format_text("UPDATE process_rows SET rank = %d, world_size = 4", rank));
}

static void tells_waiting_from_work(void **state) {
    (void)state;
    write_rank(0, 400, "exchange", true);
    write_rank(1, 900, "exchange", true);
    assert_report("ranks 0.db 1.db", STRAGGLER, "1|compute|250");
    write_rank(2, 500, "exchange", true);
    assert_report("ranks 0.db 1.db 2.db", STRAGGLER, "1|compute|400");
    assert_report(
        "ranks 0.db 1.db 2.db",
        "SELECT name, time_per_run, excess, waiting FROM report WHERE rank = 0 ORDER BY name",
        "(whole run)|1000|0|500\ncompute|350|-100|0\nexchange|600|100|500\nforward|400|-100|0");
    assert_contains(run_ok("warplog report ranks ?.db"), "Saw 3 of the job's 4 ranks.");
}

static void claims_no_waiting_without_collectives(void **state) {
    (void)state;
    write_rank(0, 400, "all_reduce", false);
    write_rank(1, 900, "all_reduce", false);
    assert_report("ranks 0.db 1.db", STRAGGLER, "1|compute|250");
    assert_report("ranks 0.db 1.db", "SELECT count(waiting) FROM report", "0");
    write_rank(1, 410, "all_reduce", false);
    assert_report("ranks 0.db 1.db", STRAGGLER, "");
    assert_command("diff ranks 0.db 1.db", "SELECT count(*) FROM report WHERE verdict = 'new'",
                   "4");
}

static void copes_with_a_nameless_stage_and_an_untimed_collective(void **state) {
    (void)state;
    write_rank(0, 400, "-", true);
    write_rank(1, 900, "-", true);
    query("0.db", "INSERT INTO collective_rows SELECT track, NULL, 5, name, 9, NULL "
                  "FROM collective_rows LIMIT 1");
    assert_report("ranks 0.db 1.db",
                  "SELECT rank, time_per_run, waiting FROM report WHERE name = '(unnamed)' "
                  "ORDER BY rank",
                  "0|600|500\n1|100|0");
}

static void gives_no_time_for_a_stage_that_never_ended(void **state) {
    (void)state;
    write_trace("t.db", "with domain=step; run 0 100 step run=1; stage 5 - stuck 0 1");
    assert_report("ranks t.db", "SELECT name, time_per_run, excess FROM report",
                  "(whole run)|100|0\nstuck|null|null");
}

static void keeps_a_stage_apart_from_the_run_whatever_its_name(void **state) {
    (void)state;
    write_rank(0, 400, "'(whole run)'", true);
    write_rank(1, 900, "'(whole run)'", true);
    assert_report("ranks 0.db 1.db",
                  "SELECT name, runs, time_per_run, waiting FROM report "
                  "WHERE rank = 0 AND name LIKE '%whole%' ORDER BY time_per_run",
                  "'(whole run)'|2|600|500\n(whole run)|2|1000|500");
}

static void claims_none_for_two_ranks_of_a_real_job(void **state) {
    (void)state;
    one_layout_only();
    assert_report(format_text("ranks '%s' '%s'", test_data("kineto/rank-0.json.gz"),
                              test_data("kineto/rank-1.json.gz")),
                  "SELECT count(DISTINCT rank), count(waiting), (SELECT text FROM warnings) LIKE "
                  "'only 2 of 128 %' FROM report",
                  "2|0|1");
}

static void finds_the_planted_rank_of_an_mpi_job(void **state) {
    (void)state;
    if (run_command(
            "command -v warplog-sample-mpi && mpirun --version | grep -qi 'open.*mpi\\|OpenRTE'")
            .status != 0) {
        skip();
    }
    run_ok("mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl "
           "self,vader -n 3 "
           "warplog record -o 'run.%%q{OMPI_COMM_WORLD_RANK}.db' -- warplog-sample-mpi 1");
    assert_report("ranks run.0.db run.1.db run.2.db",
                  "SELECT rank, name, runs FROM report WHERE straggler", "1|diffuse|20");
    assert_report("ranks run.0.db run.1.db run.2.db",
                  "SELECT rank FROM report WHERE name = 'reduce' ORDER BY waiting LIMIT 1", "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(tells_waiting_from_work),
        SCRATCH_TEST(claims_no_waiting_without_collectives),
        SCRATCH_TEST(copes_with_a_nameless_stage_and_an_untimed_collective),
        SCRATCH_TEST(gives_no_time_for_a_stage_that_never_ended),
        SCRATCH_TEST(keeps_a_stage_apart_from_the_run_whatever_its_name),
        SCRATCH_TEST(claims_none_for_two_ranks_of_a_real_job),
        SCRATCH_TEST(finds_the_planted_rank_of_an_mpi_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
