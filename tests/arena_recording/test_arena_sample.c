#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static double booked(const char *books, const char *name) {
    const char *line = strstr(books, format_text("%s ", name));
    return line ? strtod(line + strlen(name), NULL) : (double)NAN;
}

static void check_report(const char *report, const char *const *columns, const char *books) {
    for (; *columns != NULL; columns++) {
        const char *text = query_report(report, format_text("SELECT %s FROM report", *columns));
        double expected = booked(books, *columns);
        if (isnan(expected) ? strcmp(text, "null") != 0
                            : !(fabs(strtod(text, NULL) - expected) < 1e-8)) {
            fail_msg("%s is %s, but the sample printed:\n%s", *columns, text, books);
        }
    }
    assert_report(report, "SELECT * FROM warnings", "");
}

/* Returns the sample's bookkeeping, after checking that both reports agree with it. */
static const char *record_and_compare(const char *arguments, int status) {
    command_result result =
        run_command("warplog record --force -o t.db -- warplog-sample-arena %s", arguments);
    assert_int_equal(result.status, status);
    check_report("arena t.db", arena_columns, result.out);
    check_report("defrag t.db", defrag_columns, result.out);
    return result.out;
}

static void a_transformers_requests_give_the_known_figures(void **state) {
    (void)state;
    const char *path = test_data("allocations/training.csv");
    /* The arena is exactly as large as the peak. */
    const char *books =
        record_and_compare(format_text("--capacity 7331062784 --scale 4096 '%s'", path), 0);
    assert_true(booked(books, "total_cycles") > 0);
    assert_report("arena t.db",
                  "SELECT total_allocations, total_bytes_allocated, peak_bytes_allocated,"
                  " current_bytes_allocated, peak_utilization FROM report",
                  "7591|72637184000|7331062784|5119160832|1");
}

static void the_built_in_workload_compacts_and_rolls_back(void **state) {
    (void)state;
    const char *books = record_and_compare("", 0);
    assert_true(booked(books, "total_cycles") > 0 && booked(books, "rollback_count") > 0);
    record_and_compare("--policy best-fit --alignment 48 --scale 7", 0);
}

static void it_really_runs_out_of_memory(void **state) {
    (void)state;
    const char *causes[] = {"--capacity 4M", "--no-compaction", "--leak 8K"};
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        const char *books = record_and_compare(format_text("--scale 64 %s", causes[i]), 1);
        assert_true(booked(books, "failed_allocations") == 1);
    }
}

static void a_file_reads_the_same_however_it_was_saved(void **state) {
    (void)state;
    write_file("plain.csv", "alloc,a,1000\nalloc,b,10\nfree,a\nalloc,a,2000\n");
    write_file("odd.csv", "\xEF\xBB\xBF\"Action\",ID,Bytes\r\n\r\n\"alloc\",\"a,1\",\"1000\"\r\n"
                          "alloc, b , 10\r\n,,\r\nfree,\"a,1\",1000\r\nalloc,\"a,1\",2000");
    const char *books = run_ok("warplog-sample-arena plain.csv");
    assert_true(booked(books, "total_bytes_allocated") == 1024 + 512 + 2048);
    assert_string_equal(run_ok("warplog-sample-arena odd.csv"), books);
}

static void bad_input_is_named(void **state) {
    (void)state;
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
        SCRATCH_TEST(it_really_runs_out_of_memory),
        SCRATCH_TEST(a_file_reads_the_same_however_it_was_saved),
        SCRATCH_TEST(bad_input_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
