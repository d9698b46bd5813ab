/* <warplog_halide.h> on real Halide pipelines, against the profile that Halide itself prints. */
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The floats that `curve` and `across` hold for a 512 x 512 output, in bytes. */
enum {
    CURVE_BYTES = 514 * 514 * 4,
    ACROSS_BYTES = 512 * 514 * 4
};

static const char *record(const char *steps) {
#ifndef HAVE_HALIDE
    skip();
#endif
    return run_ok("warplog record -o t.db -- halide_program %s", steps);
}

static double printed_after(const char *text, const char *label) {
    assert_contains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

static double reported(const char *report, const char *name, const char *figure) {
    const char *text =
        query_report(format_text("%s t.db", report),
                     format_text("SELECT %s FROM report WHERE name = '%s'", figure, name));
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end != '\0') {
        fail_msg("%s of %s is \"%s\"", figure, name, text);
    }
    return value;
}

/* Halide prints single-precision numbers, cut off after `last_digit`. */
static void assert_printed(double value, double printed, double last_digit) {
    if (fabs(value - printed) > last_digit + printed * 1e-6) {
        fail_msg("the report has %.9g where Halide printed %.9g", value, printed);
    }
}

static void check_func(const char *profile, const char *name) {
    const char *label = format_text(" %s:", name);
    assert_printed(reported("stages", name, "time / 1e6 / 20"), printed_after(profile, label),
                   1e-3);
    const char *line = strstr(profile, label);
    if (strstr(line, "threads:") != NULL) {
        assert_printed(reported("stages", name, "coalesce(active_threads, 0)"),
                       printed_after(line, "threads:"), 1e-3);
    }
    assert_printed(reported("stages", name, "memory_peak"), printed_after(line, "peak:"), 0);
    assert_printed(reported("stages", name, "num_allocs"), printed_after(line, "num:"), 0);
    assert_printed(reported("stages", name, "memory_total / num_allocs"),
                   printed_after(line, "avg:"), 0);
}

static void the_reports_equal_halides_own_profile(void **state) {
    (void)state;
    const char *profile = record("blur record record blur second-unit record");
    assert_printed(reported("pipeline", "blur", "time / 1e6"),
                   printed_after(profile, "total time:"), 1e-6);
    assert_printed(reported("pipeline", "blur", "samples"), printed_after(profile, "samples:"), 0);
    assert_printed(reported("pipeline", "blur", "runs"), printed_after(profile, "runs:"), 0);
    assert_printed(reported("pipeline", "blur", "num_allocs"),
                   printed_after(profile, "heap allocations:"), 0);
    assert_printed(reported("pipeline", "blur", "memory_peak"),
                   printed_after(profile, "peak heap usage:"), 0);
    /* Halide leaves threads out where no sample saw more than one, as on a single core. */
    if (strstr(profile, "average threads used:") != NULL) {
        assert_printed(reported("pipeline", "blur", "active_threads"),
                       printed_after(profile, "average threads used:"), 1e-6);
    }
    check_func(profile, "curve");
    check_func(profile, "across");
}

static void pipelines_are_kept_apart(void **state) {
    (void)state;
    record("soften record blur soften record");
    assert_report("pipeline t.db",
                  "SELECT name, runs, num_allocs, memory_total, memory_current, memory_peak "
                  "FROM report ORDER BY name",
                  format_text("blur|10|20|%d|0|%d\nsoften|20|0|0|0|0",
                              10 * (CURVE_BYTES + ACROSS_BYTES), CURVE_BYTES + ACROSS_BYTES));
    assert_report("stages t.db",
                  "SELECT pipeline, name FROM report WHERE name IN ('curve', 'root') ORDER BY name",
                  "blur|curve\nsoften|root");
}

/* Twice as many runs follow the first reset as came before it, so the totals only seem to grow. */
static void runs_on_both_sides_of_a_reset_add_up(void **state) {
    (void)state;
    record("blur record halide-reset blur blur reset blur record");
    assert_report("pipeline t.db", "SELECT runs, num_allocs FROM report", "40|80");
}

static void halides_profile_is_left_as_it_was(void **state) {
    (void)state;
    const char *profile = record("blur record");
    assert_printed(10, printed_after(profile, "runs:"), 0);
    assert_printed(10, printed_after(run_ok("halide_program blur record"), "runs:"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_reports_equal_halides_own_profile),
        SCRATCH_TEST(pipelines_are_kept_apart),
        SCRATCH_TEST(runs_on_both_sides_of_a_reset_add_up),
        SCRATCH_TEST(halides_profile_is_left_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
