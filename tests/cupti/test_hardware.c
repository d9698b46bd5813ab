/* NVML, PM sampling, machines that lack something, and `warplog doctor`. The figures that the
 * stand-ins measure are at the top of stand_in/nvml.c and stand_in/cupti_counters.c. */
#include "recording.h"

#include "base/array.h"

#include <string.h>

#define FIGURES                                                                                    \
    "SELECT round(simd_utilization, 4), round(memory_bandwidth_utilization, 4), "                  \
    "round(cache_efficiency, 4) FROM report"
#define GAPS "SELECT figure, reason FROM hardware_gaps ORDER BY 1"
#define SOURCES "SELECT DISTINCT name FROM hardware_samples ORDER BY 1"

static void nvml_is_sampled_by_default(void **state) {
    (void)state;
    record("", "sampled");
    assert_sql("t.db", "SELECT DISTINCT device, name, value FROM counters ORDER BY 2",
               "0|GPU memory in use (bytes)|3.22122547e+09\n0|GPU power (W)|250");
    assert_sql("t.db",
               "SELECT DISTINCT name, joules, round(sm_active / sm_elapsed, 6) FROM "
               "hardware_samples ORDER BY 1",
               "GPM|null|0.8\nNVML|50|null");
    assert_report("hardware t.db", FIGURES, "null|0.4|null");
    command_result shown = run_command("warplog report hardware t.db");
    assert_contains(format_text("%s%s", shown.out, shown.err), "--counters");
    assert_sql("t.db", PROBLEMS, "");
}

static void an_older_gpu_has_power_and_reasons(void **state) {
    (void)state;
    record_with("STAND_IN_FAULTS=no_gpm,no_energy", "", "cupti_scenario sampled", 0);
    assert_sql("t.db",
               "SELECT DISTINCT name, round(joules / duration_ns * 1e9, 6) FROM hardware_samples",
               "NVML power|250");
    assert_contains(query("t.db", GAPS), "memory_bandwidth_utilization|this GPU has no GPM");
    record_with("STAND_IN_FAULTS=no_power,no_energy", "", "cupti_scenario sampled", 0);
    assert_contains(query("t.db", GAPS),
                    "energy_efficiency|NVML could not read the energy counter");
    record_with("STAND_IN_FAULTS=no_nvml UNSAMPLED=1", "", "cupti_scenario sampled", 0);
    assert_sql("t.db", SOURCES, "");
    assert_sql("t.db", KERNELS, "work|1000");
}

static void need_counters(void) {
#ifndef HAVE_COUNTERS
    skip();
#endif
}

static void counters_and_nvml_fill_all_four_figures(void **state) {
    (void)state;
    need_counters();
    record("--counters", "counted");
    /* 104,000 of 128,000 lanes, 120% over three samples, and 1750 of 5000 sectors. */
    assert_report("hardware t.db", FIGURES, "0.8125|0.4|0.35");
    assert_sql(
        "t.db",
        "SELECT count(*), sum(instructions) FROM hardware_samples WHERE name = 'PM sampling'",
        "1200|41600000");
    assert_report("hardware t.db", "SELECT energy_efficiency > 0 FROM report", "1");
    assert_sql("t.db", GAPS, "");
    assert_sql("t.db", PROBLEMS, "");
}

static void a_chip_samples_what_fits_in_one_pass(void **state) {
    (void)state;
    need_counters();
    record_with("STAND_IN_CHIP=GA100 STAND_IN_FAULTS=overflow", "--counters --no-nvml",
                "cupti_scenario counted", 0);
    assert_report("hardware t.db", "SELECT simd_utilization > 0.7, cache_efficiency FROM report",
                  "1|null");
    assert_sql("t.db", GAPS,
               "cache_efficiency|its counters don't fit in one pass with this GPU and CUPTI\n"
               "energy_efficiency|NVML was turned off by --no-nvml");
    assert_sql("t.db", PROBLEMS, "lost counter samples|1");
}

static void counters_that_cannot_be_had_are_explained(void **state) {
    (void)state;
    need_counters();
    static const char *const cases[][2] = {
        {"STAND_IN_FAULTS=no_privileges", "counters not sampled: GPU counters need privileges"},
        {"STAND_IN_FAULTS=busy_counters", "another tool, such as DCGM"},
        {"WARPLOG_CUPTI=" STAND_INS "/libcupti_old.so", "CUDA 12.6 or later"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(record_with(cases[i][0], "--counters", "cupti_scenario sampled", 0),
                        cases[i][1]);
        assert_contains(query("t.db", GAPS), "simd_utilization|");
        assert_sql("t.db", SOURCES, "GPM\nNVML");
        assert_sql("t.db", KERNELS, "work|1000");
    }
}

static void processes_agree_on_gpus_and_never_sample_one_twice(void **state) {
    (void)state;
    record_with("", "",
                "sh -c 'cupti_scenario sampled & cupti_scenario sampled; wait;"
                "CUDA_VISIBLE_DEVICES=1 cupti_scenario sampled'",
                0);
    assert_sql("t.db",
               "SELECT device, ordinal, d.name, count(*) FROM kernels JOIN devices d USING "
               "(process, device) "
               "GROUP BY 1, 2, 3",
               "0|0|Stand-in A|2\n1|0|Stand-in B|1");
    assert_sql("t.db", "SELECT device, count(DISTINCT process) FROM hardware_samples GROUP BY 1",
               "0|2\n1|1");
    assert_sql("t.db",
               "SELECT count(*) FROM hardware_samples a JOIN hardware_samples b USING (device) "
               "WHERE a.process < b.process AND a.start_ns < b.start_ns + b.duration_ns "
               "AND b.start_ns < a.start_ns + a.duration_ns",
               "0");
}

static void check_one_line(const char *printed, const char *part) {
    assert_contains(printed, part);
    assert_ptr_equal(strchr(printed, '\n'), printed + strlen(printed) - 1);
    assert_sql("t.db", KERNELS, "");
    assert_sql("t.db", "SELECT name FROM marks", "running");
}

static void without_cupti_the_rest_is_recorded(void **state) {
    (void)state;
    check_one_line(record_with("WARPLOG_CUPTI=/nonexistent", "", "cupti_scenario sampled", 0),
                   "GPU work not recorded: cannot load WARPLOG_CUPTI=/nonexistent");
    assert_sql("t.db", SOURCES, "GPM\nNVML");
    check_one_line(
        record_with("STAND_IN_FAULTS=rival_subscriber", "--counters", "cupti_scenario sampled", 0),
        "rival profiler: another tool holds CUPTI");
    assert_sql("t.db", SOURCES, "GPM\nNVML");
}

static void cupti_is_left_alone_after_a_fatal_error(void **state) {
    (void)state;
    need_counters();
    record("--counters", "fatal_error");
    assert_sql("t.db", KERNELS, "delivered|1000");
    assert_sql("t.db", "SELECT kind, detail FROM problems",
               "GPU work not recorded|CUPTI stopped: no memory");
}

static void another_injection_is_left_in_place(void **state) {
    (void)state;
    const char *show = "sh -c 'echo \"[$CUDA_INJECTION64_PATH]\" >&2'";
    assert_contains(record_with("CUDA_INJECTION64_PATH=/theirs.so", "", show, 0), "[/theirs.so]");
    assert_sql("t.db", PROBLEMS, "rival profiler|1");
    assert_contains(record_with("", "--no-cuda", show, 0), "[]");
}

static void without_a_driver_one_line_says_so(void **state) {
    (void)state;
    /* A library that can't be loaded hides any driver that this machine has. */
    write_file("libcuda.so.1", "");
    assert_contains(run_command("LD_LIBRARY_PATH=. warplog record -o t.db -- true").err,
                    "no GPU work, since this ");
    const char *findings = run_ok("LD_LIBRARY_PATH=. warplog doctor");
    assert_contains(findings, "yes  C API");
    assert_contains(findings, "no   GPU work and hardware");
    assert_contains(findings, "-> Install");
    assert_error("warplog doctor now", "no arguments");
}

static void the_doctor_tries_everything(void **state) {
    (void)state;
    need_counters();
#ifdef SANITIZED
    skip(); /* `warplog` itself lacks the way round RTLD_DEEPBIND that program.c has */
#endif
    const char *findings = run_ok("%s CUDA_VISIBLE_DEVICES=1 warplog doctor", on_stand_ins());
    assert_contains(findings, "GPU 0: Stand-in B, 81920 MiB");
    assert_contains(findings, "GH100: SM activity, active lanes, DRAM bandwidth, L2 hits");
    assert_null(strstr(findings, "\nno "));
}

static void the_doctor_explains_what_is_missing_and_survives_a_crash(void **state) {
    (void)state;
    need_counters();
    const char *findings =
        run_ok("%s STAND_IN_FAULTS=no_privileges,no_gpm warplog doctor", on_stand_ins());
    assert_contains(findings, "NVreg_RestrictProfilingToAdminUsers=0");
    assert_contains(findings, "no     SM and DRAM use");
    assert_contains(run_ok("%s STAND_IN_FAULTS=crashing_driver warplog doctor", on_stand_ins()),
                    "Aborted");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(nvml_is_sampled_by_default),
        SCRATCH_TEST(an_older_gpu_has_power_and_reasons),
        SCRATCH_TEST(counters_and_nvml_fill_all_four_figures),
        SCRATCH_TEST(a_chip_samples_what_fits_in_one_pass),
        SCRATCH_TEST(counters_that_cannot_be_had_are_explained),
        SCRATCH_TEST(processes_agree_on_gpus_and_never_sample_one_twice),
        SCRATCH_TEST(without_cupti_the_rest_is_recorded),
        SCRATCH_TEST(cupti_is_left_alone_after_a_fatal_error),
        SCRATCH_TEST(another_injection_is_left_in_place),
        SCRATCH_TEST(without_a_driver_one_line_says_so),
        SCRATCH_TEST(the_doctor_tries_everything),
        SCRATCH_TEST(the_doctor_explains_what_is_missing_and_survives_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
