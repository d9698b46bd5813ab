/* The benchmark's training loop has every kind of event, and tables of more than one chunk. */
#include "tests/support/support.h"

#include <string.h>

static void check_every_report(const char *filters) {
    char *names = (char *)run_ok("warplog report --list --format csv | tail -n +2 | cut -d, -f1");
    assert_contains(names, "summary\n");
    for (const char *name = NULL; (name = strsep(&names, "\n")) != NULL && *name != '\0';) {
        const char *arguments = format_text("%s t.db %s", name, filters);
        const char *has_rows = query_report(arguments, "SELECT count(*) > 0 FROM report");
        if (filters[0] == '\0' && strcmp(has_rows, "1") != 0) {
            fail_msg("%s found nothing", name);
        }
    }
}

static void every_report_agrees_across_layouts(void **state) {
    (void)state;
    run_ok("bench_make_trace mixed 24000 rows t.db");
    check_every_report("");
    check_every_report("--from 9ms --to 11ms");
}

static void the_summary_copes_with_many_growing_owners(void **state) {
    (void)state;
    run_ok("bench_make_trace mixed 10000 packed t.db");
    assert_report("summary t.db", "SELECT count(*) > 0 FROM report WHERE report = 'oom'", "1");
}

static void the_summary_fits_a_screen(void **state) {
    (void)state;
    run_ok("bench_make_trace mixed 10000 packed t.db");
    assert_string_equal(run_ok("warplog report t.db | wc -l"), "30\n");
    const char *reports = "SELECT count(DISTINCT report) FROM report";
    assert_report("t.db", reports, query_report("t.db --rows 1", reports));
    assert_report("t.db --rows 4",
                  "SELECT count(DISTINCT name) FROM report WHERE report = 'kernels'", "4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_report_agrees_across_layouts),
        SCRATCH_TEST(the_summary_copes_with_many_growing_owners),
        SCRATCH_TEST(the_summary_fits_a_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
