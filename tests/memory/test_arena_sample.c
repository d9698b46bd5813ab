/* The arena sample keeps its own books, which the reports must agree with. */
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Records the arena sample into t.db, and returns its own bookkeeping. */
static const char *record_sample(const char *arguments, int status) {
    need_program("warplog-sample-arena");
    command_result result =
        run_command("warplog record --force -o t.db -- warplog-sample-arena %s", arguments);
    assert_int_equal(result.status, status);
    return result.out;
}

static double booked(const char *books, const char *name) {
    const char *line = strstr(books, format_text("%s ", name));
    return line ? strtod(line + strlen(name), NULL) : (double)NAN;
}

static const char *const arena_columns[] = {"capacity",
                                            "total_allocations",
                                            "total_bytes_allocated",
                                            "current_bytes_allocated",
                                            "peak_bytes_allocated",
                                            "failed_allocations",
                                            "checkpoint_count",
                                            "rollback_count",
                                            NULL};
static const char *const defrag_columns[] = {"total_cycles",
                                             "total_bytes_moved",
                                             "objects_relocated",
                                             "largest_free",
                                             "peak_fragmentation",
                                             "current_fragmentation",
                                             "average_fragmentation_reduction",
                                             "compaction_efficiency",
                                             NULL};

static void check_report(const char *report, const char *const *columns, const char *books) {
    const char *checks = "''";
    for (; *columns != NULL; columns++) {
        double expected = booked(books, *columns);
        const char *agrees = isnan(expected)
                                 ? format_text("%s IS NULL", *columns)
                                 : format_text("abs(%s - %.9f) < 1e-8", *columns, expected);
        checks = format_text("%s || iif(%s, '', '%s differs. ')", checks, agrees, *columns);
    }
    assert_report(report,
                  format_text("SELECT %s, (SELECT count(*) FROM warnings) FROM report", checks),
                  "|0");
}

/* Returns the sample's bookkeeping, after checking that both reports agree with it. */
static const char *record_and_compare(const char *arguments, int status) {
    const char *books = record_sample(arguments, status);
    check_report("arena t.db", arena_columns, books);
    check_report("defrag t.db", defrag_columns, books);
    return books;
}

static void check_simulation(const char *policy, const char *books) {
    const char *row = format_text("%.0f|%.0f|%.0f|%s", booked(books, "high_water"),
                                  booked(books, "total_bytes_moved"), booked(books, "total_cycles"),
                                  booked(books, "failed_allocations") > 0
                                      ? format_text("%.0f", booked(books, "total_allocations") + 1)
                                      : "null");
    assert_report("what-if t.db",
                  format_text("SELECT simulated, high_water, bytes_moved, compactions, "
                              "failed_request FROM report WHERE policy IN ('real', '%s')",
                              policy),
                  format_text("0|%s\n1|%s", row, row));
}

static void a_transformers_requests_give_the_known_figures(void **state) {
    (void)state;
    const char *path = test_data("allocations/training.csv");
    /* The arena is exactly as large as the peak. */
    const char *books =
        record_and_compare(format_text("--capacity 7331062784 --scale 65536 '%s'", path), 0);
    assert_true(booked(books, "total_cycles") > 0);
    assert_report("arena t.db",
                  "SELECT total_allocations, total_bytes_allocated, peak_bytes_allocated,"
                  " current_bytes_allocated, peak_utilization FROM report",
                  "7591|72637184000|7331062784|5119160832|1");
    check_simulation("best fit with compaction", books);
}

static void the_built_in_workload_compacts_and_rolls_back(void **state) {
    (void)state;
    const char *books = record_and_compare("--scale 4", 0);
    assert_true(booked(books, "total_cycles") > 0 && booked(books, "rollback_count") > 0);
    record_and_compare("--policy first-fit --alignment 48 --scale 7", 0);
}

static void each_kind_of_failure_gets_its_verdict(void **state) {
    (void)state;
    static const struct {
        const char *arguments, *verdict;
        int status;
    } cases[] = {{"--capacity 4M", "full", 1},
                 {"--capacity 9M", "full", 1},
                 {"--no-compaction", "fragmented", 1},
                 {"--leak 8K", "leaking", 1},
                 {"--neighbour 5M", "held elsewhere", 1},
                 {"--retry", "recovered", 0},
                 {"--opaque --capacity 4M", "blocks not visible", 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        record_sample(format_text("--scale 64 %s", cases[i].arguments), cases[i].status);
        assert_report("oom t.db", "SELECT DISTINCT verdict FROM report", cases[i].verdict);
    }
}

static void only_an_unhealthy_run_has_findings(void **state) {
    (void)state;
    static const char findings[] =
        "SELECT report, name, value FROM report WHERE figure IN ('verdict', 'bytes_per_run')";
    record_sample("--scale 64 --retry", 0);
    assert_report("summary t.db", findings, "");
    record_sample("--scale 64 --leak 8K", 1);
    assert_report("summary t.db", findings,
                  "oom|pool / failure 1|leaking\nleaks|history / pool|8192");
    record_sample("--scale 64 --leak 1K --neighbour 1M --capacity 16M", 0);
    assert_report("leaks t.db", "SELECT name, bytes_per_run FROM report",
                  "history|1024\nsession cache|0\nweights|0\nindex|0");
}

static void what_if_reproduces_the_samples_own_policy(void **state) {
    (void)state;
    check_simulation("best fit with compaction", record_sample("--scale 64", 0));
    check_simulation("best fit", record_sample("--scale 64 --no-compaction", 1));
    check_simulation(
        "first fit",
        record_sample("--scale 64 --no-compaction --policy first-fit --capacity 20M", 0));
    /* A prediction from the roomy run, and then the run that it predicts. */
    const char *predicted =
        query_report("what-if t.db --capacity 11MiB",
                     "SELECT failed_request - 1 FROM report WHERE policy = 'first fit'");
    const char *books = record_sample("--scale 64 --no-compaction --policy first-fit", 1);
    assert_string_equal(predicted, format_text("%.0f", booked(books, "total_allocations")));
}

static void only_cycles_that_made_room_were_needed(void **state) {
    (void)state;
    record_sample("--scale 64", 0);
    assert_report("cycles t.db", "SELECT needed, needed_by FROM report",
                  "1|activations\n1|activations");
    record_sample("--scale 64 --capacity 20M --compact-every 50", 0);
    assert_report("cycles t.db", "SELECT count(*), sum(needed) FROM report", "8|0");
}

static void a_file_reads_the_same_however_it_was_saved(void **state) {
    (void)state;
    need_program("warplog-sample-arena");
    write_file("plain.csv", "alloc,a,1000\nalloc,b,10\nfree,a\nalloc,a,2000\n");
    write_file("odd.csv", "\xEF\xBB\xBF\"Action\",ID,Bytes\r\n\r\n\"alloc\",\"a,1\",\"1000\"\r\n"
                          "alloc, b , 10\r\n,,\r\nfree,\"a,1\",1000\r\nalloc,\"a,1\",2000");
    const char *books = run_ok("warplog-sample-arena plain.csv");
    assert_true(booked(books, "total_bytes_allocated") == 1024 + 512 + 2048);
    assert_string_equal(run_ok("warplog-sample-arena odd.csv"), books);
}

static void bad_input_is_named(void **state) {
    (void)state;
    need_program("warplog-sample-arena");
    const char *lines[] = {"alloc,1,8", "free,2,8",   "alloc,2,-8",
                           "alloc,2",   "resize,1,8", "alloc,\"2,8"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        write_file("bad.csv", format_text("action,id,bytes\nalloc,1,8\n\n%s\nfree,1\n", lines[i]));
        assert_error("warplog-sample-arena bad.csv", "bad.csv, line 4: ");
    }
    assert_error("warplog-sample-arena missing.csv", "cannot read missing.csv");
    assert_error("warplog-sample-arena --capacity lots", "--capacity");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_transformers_requests_give_the_known_figures),
        SCRATCH_TEST(the_built_in_workload_compacts_and_rolls_back),
        SCRATCH_TEST(each_kind_of_failure_gets_its_verdict),
        SCRATCH_TEST(only_an_unhealthy_run_has_findings),
        SCRATCH_TEST(what_if_reproduces_the_samples_own_policy),
        SCRATCH_TEST(only_cycles_that_made_room_were_needed),
        SCRATCH_TEST(a_file_reads_the_same_however_it_was_saved),
        SCRATCH_TEST(bad_input_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
