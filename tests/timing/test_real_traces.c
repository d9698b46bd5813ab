/* Other people's recordings, against figures that other tools worked out from them. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HERE SOURCE_DIR "/tests/timing/"

static void check_expected_figures(const char *file) {
    const char *differences = format_text(
        "WITH expected AS (SELECT fullkey, atom FROM json_tree(json_extract('%s', '$.\"%s\"')) "
        "WHERE atom NOT NULL) "
        "SELECT '%s', fullkey, atom, value FROM expected "
        "LEFT JOIN report ON path = replace(fullkey, '\"', '') WHERE value IS NOT atom UNION ALL "
        "SELECT 'unexpected rows', NULL, NULL, NULL "
        "WHERE (SELECT count(*) FROM report) <> (SELECT count(*) FROM expected)",
        read_file(test_data("expected.json")), file, file);
    assert_report(HERE "figures.lua t.db", differences, "");
}

static void check_nsys_stats(const char *file) {
    static const char *const pairs[][2] = {{"kernels", "cuda_gpu_kern_sum"},
                                           {"api", "cuda_api_sum"},
                                           {"copies", "cuda_gpu_mem_time_sum"}};
    const char *path = test_data(file);
    const char *folder = format_text("%.*s.stats", (int)(strrchr(path, '.') - path), path);
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        const char *stats = format_text("%s/%s.csv", folder, pairs[i][1]);
        /* nsys gives no table of copies for the oldest export. */
        if (i < 2 || access(stats, R_OK) == 0) {
            assert_string_equal(
                run_ok("ln -sf '%s' theirs.csv && warplog report %s t.db --format csv >ours.csv "
                       "&& sqlite3 -bail <" HERE "nsys_stats.sql",
                       stats, pairs[i][0]),
                "");
        }
    }
}

static void every_file_gives_the_expected_figures(void **state) {
    (void)state;
    one_layout_only();
    const char *list =
        format_text("SELECT key FROM json_each('%s')", read_file(test_data("expected.json")));
    char *files = (char *)query(":memory:", list);
    int count = 0;
    for (; files != NULL; count++) {
        const char *file = strsep(&files, "\n");
        run_ok("warplog import '%s' -o t.db --packed --force", test_data(file));
        check_expected_figures(file);
        if (strncmp(file, "nsys/", strlen("nsys/")) == 0) {
            check_nsys_stats(file);
        }
    }
    assert_true(count >= 15);
}

static void advice_finds_the_synchronizes_around_tiny_copies(void **state) {
    (void)state;
    assert_report(format_text("advice '%s'", test_data("nsys/two-gpu-before.sqlite")),
                  "SELECT finding, count FROM report LIMIT 1",
                  "synchronizes around tiny pageable copies|33");
}

static void gpu_metrics_are_hardware_samples(void **state) {
    (void)state;
    one_layout_only();
    assert_report(format_text("hardware '%s'", test_data("nsys/gh200-jacobi-metrics.sqlite")),
                  "SELECT round(sm_activity, 3), round(memory_bandwidth_utilization, 3), "
                  "simd_utilization FROM report",
                  "0.766|0.2|null");
}

/* cuda_kern_exec_sum.csv has these for a kernel that only one call launches. */
static void launch_times_are_those_of_nsys_stats(void **state) {
    (void)state;
    assert_report(format_text("launches '%s'", test_data("nsys/gb200-graph-nodes.sqlite")),
                  "SELECT count, queued, round(call_mean, 1), call_median, round(queue_mean, 1), "
                  "queue_median, "
                  "queue_max, run_median FROM report WHERE name LIKE 'consumer2KernelNoPDL%'",
                  "25|25|2447.4|2144|434822.5|385019|987483|3456");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_file_gives_the_expected_figures),
        SCRATCH_TEST(advice_finds_the_synchronizes_around_tiny_copies),
        SCRATCH_TEST(gpu_metrics_are_hardware_samples),
        SCRATCH_TEST(launch_times_are_those_of_nsys_stats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
