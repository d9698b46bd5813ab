#include "tests/recorder/recordings.h"

#include <stdlib.h>

int run_layouts(const struct CMUnitTest *tests, size_t count) {
    unsetenv("PACKED");
    int failed = _cmocka_run_group_tests("rows", tests, count, NULL, NULL);
    setenv("PACKED", "--packed", 1);
    return failed + _cmocka_run_group_tests("packed", tests, count, NULL, NULL);
}

void assert_finished(const char *path) {
    one_layout_only();
    assert_string_equal(run_ok("warplog sql '%s' --format csv \"SELECT value, integrity_check FROM "
                               "meta, pragma_integrity_check WHERE key = 'state'\"",
                               path),
                        "value,integrity_check\nfinished,ok\n");
    assert_string_equal(run_command("ls -d '%s'-*", path).out, "");
}

long assert_accounted(const char *path, long attempted) {
    assert_finished(path);
    const char *lost =
        query(path, "SELECT total(count) FROM problems WHERE kind = 'dropped events'");
    long dropped = strtol(lost, NULL, 10);
    assert_sql(path, "SELECT count(*), count(DISTINCT value) FROM counters WHERE name = 'count'",
               format_text("%ld|%ld", attempted - dropped, attempted - dropped));
    return dropped;
}
