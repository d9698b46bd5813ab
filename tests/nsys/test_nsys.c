/* The Nsight Systems importer, on export.sql and changed copies of it. */
#include "tests/support/support.h"

static void make_export(const char *changes) {
    write_file("e.sqlite", "");
    query("e.sqlite", read_file(SOURCE_DIR "/tests/nsys/export.sql"));
    query("e.sqlite", format_text("PRAGMA synchronous = OFF; %s", changes));
}

static void import_changed(const char *changes) {
    make_export(changes);
    run_ok("warplog import e.sqlite -o t.db --force");
}

#define GPU "SELECT device, span, busy, compute, communication FROM report"
#define GPU_ROWS "0|380|210|170|0\n1|240|110|40|70"

static void gpu_work_keeps_its_process_device_and_graph(void **state) {
    (void)state;
    import_changed("");
    assert_report("gpu t.db", GPU, GPU_ROWS);
    assert_sql(
        "t.db",
        "SELECT name, process, stream, correlation, grid_x, block_x, registers, shared_bytes, "
        "graph "
        "FROM kernels WHERE start_ns IN (130, 360) ORDER BY start_ns",
        "ncclDevKernel_AllReduce|20|7|2|4|256|32|80|null\nadd(float *)|10|7|3|4|256|32|80|2");
    assert_sql("t.db", "SELECT name, bytes, pageable FROM copies ORDER BY start_ns",
               "[CUDA memcpy Host-to-Device]|3000|1\n[CUDA memset]|64|0");
    assert_report("graph t.db",
                  "SELECT name, launches, device_elapsed_ns, timed_scan_filter_invocations, "
                  "final_sync_misattributed_ns FROM report",
                  "graph 2|1|80|2|70\ngraph 5|3|40|null|0");
    assert_report("launches t.db", "SELECT call_mean FROM report WHERE name LIKE 'nccl%'", "20");
}

static void calls_lose_their_version_and_count_once(void **state) {
    (void)state;
    import_changed("");
    assert_report("api t.db", "SELECT name, count, total FROM report WHERE total > 20",
                  "cudaStreamSynchronize|1|90\ncudaMemcpy|1|50\ncudaLaunchKernel|2|30");
    assert_sql("t.db",
               "SELECT name, stream, event_stream, event_correlation FROM waits ORDER BY start_ns",
               "host for stream|7|null|null\nstream for event|7|8|8");
    import_changed("UPDATE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION SET syncType = 2, eventId = "
                   "0xFFFFFFFF WHERE syncType = 3");
    assert_sql("t.db", "SELECT name FROM waits ORDER BY start_ns",
               "host for stream\nstream for event");
}

static void ranges_get_depths_domains_and_no_made_up_end(void **state) {
    (void)state;
    import_changed("");
    assert_sql("t.db",
               "SELECT name, duration_ns, depth, domain FROM ranges ORDER BY start_ns, depth",
               "request|450|null|null\nstep|335|0|null\ninner|25|1|null\nregistered|4|0|NCCL\n"
               "open|null|0|null\ncut off|null|1|null");
    assert_sql("t.db", "SELECT name, start_ns FROM marks", "ready|70");
    assert_sql("t.db",
               "SELECT pid, name, host, rank FROM processes; SELECT thread, name FROM threads",
               "10|train|node7|null\n20|null|node7|1\n10|trainer\n20|python");
}

#define HARDWARE                                                                                   \
    "SELECT device, sm_activity, memory_bandwidth_utilization, cache_efficiency FROM report"

static void memory_events_are_arenas_and_metrics_are_samples(void **state) {
    (void)state;
    import_changed("");
    assert_report(
        "arena t.db",
        "SELECT name, device, total_allocations, current_bytes_allocated, peak_bytes_allocated, "
        "capacity FROM report ORDER BY name",
        "device heap|0|1|3000|3500|null\nmemory pool 1|0|1|0|256|2048\n"
        "pinned memory|null|1|64|64|null");
    assert_report("hardware t.db", HARDWARE, "0|0.5|0.3|null");
}

static void an_older_export_lacks_tables_and_columns(void **state) {
    (void)state;
    import_changed("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN graphId;"
                   "ALTER TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE DROP COLUMN graphExecId;"
                   "ALTER TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION DROP COLUMN deviceId;"
                   "DROP TABLE ANALYSIS_DETAILS; DROP TABLE MPI_RANKS; DROP TABLE GPU_METRICS;"
                   "CREATE TABLE GENERIC_EVENTS (timestamp, typeId, data);"
                   "INSERT INTO GENERIC_EVENTS VALUES (0, 257, '{\"SM Active\": \"40\"}'),"
                   "(50, 257, '{\"SM Active\": 60}'), (70, 3, 'no JSON')");
    assert_report("gpu t.db", GPU, GPU_ROWS);
    assert_sql("t.db", "SELECT DISTINCT name FROM graph_launches ORDER BY 1", "graph 2\ngraph 4");
    assert_report("hardware t.db", HARDWARE, "1|0.5|null|null");
}

static void times_counted_from_1970_are_moved_to_the_start(void **state) {
    (void)state;
    import_changed("UPDATE CUPTI_ACTIVITY_KIND_KERNEL "
                   "SET start = start + 1700000000000000000, end = end + 1700000000000000000");
    assert_report("gpu t.db", GPU, GPU_ROWS);
}

static void what_is_lost_or_impossible_is_counted(void **state) {
    (void)state;
    import_changed(
        "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 3 WHERE start = 120;"
        "DELETE FROM StringIds WHERE id = 3; CREATE TABLE DIAGNOSTIC_EVENT (text);"
        "INSERT INTO DIAGNOSTIC_EVENT VALUES ('Number of incomplete CUPTI events dropped: 12.')");
    assert_sql("t.db", "SELECT kind, count FROM problems ORDER BY kind",
               "dropped events|12\nnames missing from the export|1\nunusable records|1");
}

static void the_kind_of_file_is_told_from_its_content_and_the_input_left_alone(void **state) {
    (void)state;
    make_export("");
    run_ok("cp e.sqlite plain && gzip <e.sqlite >zipped");
    assert_report("gpu plain", GPU, GPU_ROWS);
    assert_report("gpu zipped", GPU, GPU_ROWS);
    assert_string_equal(run_ok("cmp plain e.sqlite && ls"), "e.sqlite\nplain\nzipped\n");
}

static void a_damaged_or_foreign_database_leaves_no_output(void **state) {
    (void)state;
    make_export("");
    run_ok("head -c 30000 e.sqlite >cut && gzip <e.sqlite | head -c 900 >cut.gz");
    assert_error("warplog import cut -o t.db", "damaged or cut off");
    assert_error("warplog import cut.gz -o t.db", "cut off");
    const char *page = query("e.sqlite", "SELECT rootpage - 1 FROM sqlite_master "
                                         "WHERE name = 'TARGET_INFO_SESSION_START_TIME'");
    run_ok("dd if=/dev/zero of=e.sqlite bs=%s seek=%s count=1 conv=notrunc",
           query("e.sqlite", "PRAGMA page_size"), page);
    assert_error("warplog import e.sqlite -o t.db", "damaged or cut off");
    make_export("DROP TABLE StringIds");
    assert_error("warplog import e.sqlite -o t.db", "e.sqlite");
    assert_string_equal(run_ok("ls -A"), "cut\ncut.gz\ne.sqlite\n");
}

static void a_report_goes_through_nsys_or_says_how_to(void **state) {
    (void)state;
    make_export("");
    write_file("my run.nsys-rep", "NVIDIA Tegra Profiler Report 2025");
    run_ok("mkdir bin && ln -s \"$(command -v warplog)\" bin");
#define WITH_OWN_NSYS "PATH=$PWD/bin warplog report gpu 'my run.nsys-rep' --format csv"
    assert_error(WITH_OWN_NSYS, "run: nsys export --type sqlite 'my run.nsys-rep'");
    write_file("bin/nsys", "#!/bin/sh\necho 'Wrong version'; exit 1\n");
    run_ok("chmod +x bin/nsys");
    assert_error(WITH_OWN_NSYS, "nsys could not export my run.nsys-rep: Wrong version");
    write_file("bin/nsys", "#!/bin/sh\n[ \"$1 $2 $3 $4\" = 'export --type sqlite --output' ] &&\n"
                           "[ -s \"$6\" ] && /bin/cp e.sqlite \"$5\"\n");
    assert_contains(run_ok(WITH_OWN_NSYS), "\n0,380,210,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(gpu_work_keeps_its_process_device_and_graph),
        SCRATCH_TEST(calls_lose_their_version_and_count_once),
        SCRATCH_TEST(ranges_get_depths_domains_and_no_made_up_end),
        SCRATCH_TEST(memory_events_are_arenas_and_metrics_are_samples),
        SCRATCH_TEST(an_older_export_lacks_tables_and_columns),
        SCRATCH_TEST(times_counted_from_1970_are_moved_to_the_start),
        SCRATCH_TEST(what_is_lost_or_impossible_is_counted),
        SCRATCH_TEST(the_kind_of_file_is_told_from_its_content_and_the_input_left_alone),
        SCRATCH_TEST(a_damaged_or_foreign_database_leaves_no_output),
        SCRATCH_TEST(a_report_goes_through_nsys_or_says_how_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
