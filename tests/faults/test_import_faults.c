/* An import that fails leaves nothing, and one that carries on is whole. */
#include "tests/faults/every_fault.h"

static void check_import(command_result result) {
    if (result.status == 0) {
        run_ok("sqlite3 t.db .dump | cmp - ../expected && rm t.db");
    }
    assert_string_equal(run_ok("ls -A"), "");
}

static void import_with_faults(const char *input) {
    const char *arguments = format_text("import '%s' -o t.db $PACKED", input);
    run_ok("warplog %s && sqlite3 t.db .dump > ../expected && rm t.db", arguments);
    try_every_fault("true", arguments, check_import);
}

static void of_chrome_json(void **state) {
    (void)state;
    run_ok("gzip -c '%s/tests/pytorch/fixtures/current.json' > ../input", SOURCE_DIR);
    import_with_faults("../input");
}

static void of_a_snapshot(void **state) {
    (void)state;
    import_with_faults(SOURCE_DIR "/tests/pytorch/fixtures/snapshot.pickle");
}

static void of_an_nsys_export(void **state) {
    (void)state;
    run_ok("sqlite3 ../input < '%s/tests/nsys/export.sql'", SOURCE_DIR);
    import_with_faults("../input");
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(of_chrome_json), SCRATCH_TEST(of_a_snapshot),
                                       SCRATCH_TEST(of_an_nsys_export)};
    return run_on_both_layouts(tests);
}
