/* Where traces are written, who else touches them, and odd file systems. */
#include "tests/recorder/recordings.h"

#include <unistd.h>

#define COUNT_ROWS "--format csv 'SELECT count(*) AS n FROM counters'"
#define ODD "export LD_PRELOAD='" BUILD_DIR "/tests/lib/libodd_file_systems.so'; "

/* Leaves t.db with 1000 events committed and 500 more only in its spool. */
static void record_and_kill(const char *setup, const char *options) {
    assert_int_equal(run_command("%s setsid -w " RECORD "%s hazard_scenarios steps 1000 flush "
                                 "'kill -STOP " RECORDER "' 500 'kill -9 0'",
                                 setup, options)
                         .status,
                     137);
}

/* Root may write anywhere, so it gives that right up. */
static const char *as_a_user(void) {
    return geteuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-all " : "";
}

static void refuses_bad_requests_and_harms_no_file(void **state) {
    (void)state;
    write_file("t.db", "precious");
    assert_error(RECORD "true", "--force");
    assert_error(RECORD "--force no-such-program", "cannot run no-such-program");
    assert_error(RECORD "--force --spool-size 1 true", "from 256 KiB");
    assert_error(RECORD "--force --spool-dir missing true", "missing");
    assert_error("warplog record -o missing/t.db touch ran", "missing/t.db");
    assert_error("warplog record -o . --force touch ran", ".");
    assert_error("warplog record -o 't.%q{NO_SUCH_VARIABLE}' touch ran", "NO_SUCH_VARIABLE");
    assert_error("warplog record", "no program");
    run_ok("mkdir -m 555 closed");
    assert_error(format_text("%swarplog record -o closed/t.db touch ran", as_a_user()),
                 "ermission");
    assert_string_equal(run_ok("cat t.db; ls . closed"), "precious.:\nclosed\nt.db\n\nclosed:\n");
}

static void names_traces_and_passes_the_program_through(void **state) {
    (void)state;
    command_result result =
        run_command("echo in | JOB=7 warplog record -o 'é %%q{JOB}.%%n.db' sh -c 'cat; exit 5'");
    assert_int_equal(result.status, 5);
    assert_string_equal(result.out, "in\n");
    assert_contains(result.err, "nothing was recorded");
    assert_string_equal(run_ok("JOB=7 warplog record -o 'é %%q{JOB}.%%n.db' true; LC_ALL=C ls"),
                        "é 7.1.db\né 7.2.db\n");
    run_ok("pid=$(warplog record -o %%h-%%p sh -c 'echo $$') && test -e \"$(uname -n)-$pid\"");
}

static void keeps_secrets_out_and_the_spool_private(void **state) {
    (void)state;
    assert_string_equal(run_ok("umask 0; TOKEN=s3cr3t " RECORD "hazard_scenarios steps 1 "
                               "'stat -c %%a t.db-spool t.db-spool/* # s3cr3t'"),
                        "700\n600\n600\n600\n");
    assert_int_equal(run_command("grep -c s3cr3t t.db").status, 1);
}

static void refuses_a_second_recorder(void **state) {
    (void)state;
    command_result result = run_command(RECORD "hazard_scenarios steps 10 '! " RECORD "true' "
                                               "'! " RECORD "--force true' 10");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "being recorded by another process");
    assert_int_equal(assert_accounted("t.db", 20), 0);

    run_ok("for i in 1 2 3 4; do warplog record $PACKED hazard_scenarios steps 10 & done; wait");
    for (int number = 1; number <= 4; number++) {
        assert_int_equal(assert_accounted(format_text("warplog-%d.db", number), 10), 0);
    }
}

/* The first recording goes on, grows its spool and ends while a second has its name. */
static void check_successor(const char *removal) {
    write_file("await", "until [ -e $1 ]; do sleep 0.01; done");
    const char *seen = run_ok(
        "(" RECORD "hazard_scenarios steps 10 flush 'touch first; sh await second' 20000 flush; "
        "echo $? >status; touch over) & sh await first; %s; " RECORD
        "hazard_scenarios steps 5 flush 'touch second; sh await over' 5 "
        "\"warplog sql t.db " COUNT_ROWS "\"; cat status; rm first second over",
        removal);
    assert_string_equal(seen, "n\n10\n0\n");
    assert_int_equal(assert_accounted("t.db", 10), 0);
}

static void keeps_clear_of_a_recording_that_took_its_name(void **state) {
    (void)state;
    check_successor("rm -r t.db*");
    run_ok("rm t.db");
    check_successor("mkdir old; mv t.db* old");
    assert_int_equal(assert_accounted("old/t.db", 20010), 0);
}

static void shows_readers_everything_so_far(void **state) {
    (void)state;
    write_file("count.sh", "warplog sql t.db " COUNT_ROWS);
    command_result result =
        run_command(RECORD "hazard_scenarios steps 10 'sh count.sh' 5 'sh count.sh'");
    assert_string_equal(result.out, "n\n10\nn\n15\n");
    assert_contains(result.err, "still being recorded");
}

static void watches_until_the_recording_ends(void **state) {
    (void)state;
    write_file(
        "n.lua",
        "return { columns = {{ name = 'n', type = 'integer' }}, run = function(trace, _, out)"
        " out:row({ n = trace:value('SELECT count(*) FROM counters') }) end }");
    assert_string_equal(
        run_ok("mkfifo ended; " RECORD "hazard_scenarios steps 10 "
               "'(env -u WARPLOG_SPOOL warplog report n.lua t.db --watch --interval 10ms --format "
               "csv >seen;"
               " echo $? >ended) &' 'until grep -qs 10 seen; do sleep 0.01; done' 5; "
               "cat ended; grep -v n seen | sed -n '1p;$p'"),
        "0\n10\n15\n");
}

static void finishes_beside_a_reader_that_never_lets_go(void **state) {
    (void)state;
    run_ok("mkfifo queries; sqlite3 <queries >answers & exec 3>queries; " RECORD
           "hazard_scenarios steps 10 flush "
           "'printf \".open t.db\\nBEGIN; SELECT count(*) FROM names;\\n\" >&3' "
           "'until [ -s answers ]; do sleep 0.01; done' 20000 && warplog sql t.db " COUNT_ROWS
           " | grep 20010 && exec 3>&- && wait");
    assert_int_equal(assert_accounted("t.db", 20010), 0);
}

static void recovers_once_for_many_readers(void **state) {
    (void)state;
    record_and_kill("", "");
    assert_string_equal(
        run_ok("for i in 1 2 3 4; do warplog sql t.db " COUNT_ROWS " | tail -1 & done | sort -u"),
        "1500\n");
    assert_int_equal(assert_accounted("t.db", 1500), 0);
    assert_sql("t.db",
               "SELECT value = (SELECT max(start_ns) FROM counters) FROM meta WHERE key = 'end_ns'",
               "1");
}

static void opens_from_a_read_only_folder(void **state) {
    (void)state;
    run_ok(RECORD "hazard_scenarios steps 10 && chmod -R a-w .");
    assert_string_equal(
        run_ok("%swarplog sql t.db " COUNT_ROWS "; chmod -R u+w .; rm t.db", as_a_user()),
        "n\n10\n");
    record_and_kill("", "");
    command_result result = run_command(
        "chmod -R a-w .; %swarplog sql t.db " COUNT_ROWS "; chmod -R u+w .", as_a_user());
    assert_string_equal(result.out, "n\n1000\n");
    assert_contains(result.err, "incomplete");
    assert_int_equal(assert_accounted("t.db", 1500), 0);
}

static void recovers_after_a_move(void **state) {
    (void)state;
    record_and_kill("", "");
    command_result copy =
        run_command("mkdir copy && cp t.db t.db-wal copy && warplog sql copy/t.db " COUNT_ROWS);
    assert_string_equal(copy.out, "n\n1000\n");
    assert_contains(copy.err, "the last events are missing");
    run_ok("mkdir with && mv t.db* with");
    assert_int_equal(assert_accounted("with/t.db", 1500), 0);

    record_and_kill("mkdir spools;", "--spool-dir spools");
    run_ok("mkdir without && mv t.db* without");
    assert_int_equal(assert_accounted("without/t.db", 1500), 0);
    assert_string_equal(run_ok("ls spools"), "");

    record_and_kill("mkdir t.db-spool;", ""); /* as `rm t.db` leaves it after an earlier kill */
    run_ok("rmdir t.db-spool && mkdir second && mv t.db* second");
    assert_int_equal(assert_accounted("second/t.db", 1500), 0);
}

static void a_refused_replacement_leaves_a_killed_trace_whole(void **state) {
    (void)state;
    record_and_kill("touch file;", "");
    assert_error(RECORD "--force --spool-size 1 true", "from 256 KiB");
    assert_error(RECORD "--force --spool-dir missing true", "No such file");
    assert_error(RECORD "--force --spool-dir file true", "Not a directory");
    assert_int_equal(assert_accounted("t.db", 1500), 0);
}

static void replaces_a_killed_trace_with_its_spool(void **state) {
    (void)state;
    record_and_kill("mkdir spools;", "--spool-dir spools");
    run_ok("ln -s t.db link.db; warplog record -o link.db --force true; rm link.db; ls spools/*");
    record_and_kill("", "--force");
    assert_string_equal(run_ok(RECORD "--force true; ls . spools"),
                        ".:\nspools\nt.db\n\nspools:\n");
}

/* The collector can no longer remove the files of a process that it is done with. */
static void recovers_after_a_move_during_the_recording(void **state) {
    (void)state;
    run_ok("mkdir moved; " RECORD "hazard_scenarios steps 1 "
           "'hazard_scenarios steps 10 flush \"mv t.db* moved\"' 'sleep 0.2' flush 1 flush "
           "'kill -9 " RECORDER "' | cat");
    assert_finished("moved/t.db");
    assert_sql("moved/t.db", "SELECT count(*), count(DISTINCT process) FROM counters", "12|2");
}

static void check_network_folder(const char *folder, const char *live_answer) {
    const char *setup =
        format_text(ODD "export TMPDIR=$PWD/local; mkdir -p local %s; cd %s;", folder, folder);
    command_result live = run_command(
        "%s " RECORD "hazard_scenarios steps 10 flush 'test ! -e t.db-wal -a ! -e t.db-spool' "
        "\"warplog sql t.db " COUNT_ROWS " 2>&1 || true\" 10 && warplog sql t.db " COUNT_ROWS,
        setup);
    assert_contains(live.out, live_answer);
    assert_contains(live.out, "n\n20\n");
    record_and_kill(setup, "--force");
    assert_string_equal(run_ok("%s warplog sql t.db " COUNT_ROWS "; ls ../local", setup),
                        "n\n1500\n");
    assert_int_equal(assert_accounted(format_text("%s/t.db", folder), 1500), 0);
}

static void works_on_a_network_file_system(void **state) {
    (void)state;
    check_network_folder("network", "n\n10\n");
}

/* For longer than SQLite is otherwise given to get a lock, and a little longer than the program. */
static void outlasts_a_slow_reader_on_a_network_file_system(void **state) {
    (void)state;
    run_ok(ODD "export TMPDIR=$PWD; mkdir network; cd network; " RECORD
               "hazard_scenarios steps 10 flush '(echo \"BEGIN; SELECT count(*) FROM names;\"; "
               "sleep 11.5; touch over; sleep 0.3) | sqlite3 t.db >answer &' "
               "'until [ -s answer ]; do sleep 0.01; done' 10 "
               "'until [ -e over ]; do sleep 0.01; done' 10");
    assert_int_equal(assert_accounted("network/t.db", 30), 0);
}

static void works_without_locks(void **state) {
    (void)state;
    check_network_folder("network-no-locks", "its file system has no locks");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(refuses_bad_requests_and_harms_no_file),
        SCRATCH_TEST(names_traces_and_passes_the_program_through),
        SCRATCH_TEST(keeps_secrets_out_and_the_spool_private),
        SCRATCH_TEST(refuses_a_second_recorder),
        SCRATCH_TEST(keeps_clear_of_a_recording_that_took_its_name),
        SCRATCH_TEST(shows_readers_everything_so_far),
        SCRATCH_TEST(watches_until_the_recording_ends),
        SCRATCH_TEST(finishes_beside_a_reader_that_never_lets_go),
        SCRATCH_TEST(recovers_once_for_many_readers),
        SCRATCH_TEST(opens_from_a_read_only_folder),
        SCRATCH_TEST(recovers_after_a_move),
        SCRATCH_TEST(a_refused_replacement_leaves_a_killed_trace_whole),
        SCRATCH_TEST(replaces_a_killed_trace_with_its_spool),
        SCRATCH_TEST(recovers_after_a_move_during_the_recording),
        SCRATCH_TEST(works_on_a_network_file_system),
        SCRATCH_TEST(outlasts_a_slow_reader_on_a_network_file_system),
        SCRATCH_TEST(works_without_locks),
    };
    return run_on_both_layouts(tests);
}
