/* The collector's memory follows the ranges that are open, not the threads that there have been. */
#include "recorder/collector/state.h"
#include "tests/support/support.h"

#include <string.h>

static void forgets_threads_that_have_no_open_range(void **state) {
    (void)state;
    collector *running = collector_new(&(failure){0});
    strcpy(running->folder, "no spool");
    source *process = source_add(running, 1, &(failure){0});
    assert_non_null(process);
    for (int64_t thread = 1; thread <= 100000; thread++) {
        find_lane(running, process, thread, STAGE_LANE);
        for (int64_t domain = 1; domain <= 2 && thread % 1000 == 0; domain++) {
            range_row row = RANGE_ROW_EMPTY;
            row.name = thread + domain;
            lane_push(running, find_lane(running, process, thread, domain), &row);
        }
    }
    limit_open_ranges(running);
    assert_int_equal(process->lanes.count, 200);
    for (int64_t thread = 1000; thread <= 100000; thread += 1000) {
        for (int64_t domain = 1; domain <= 2; domain++) {
            const lane *nest = find_lane(running, process, thread, domain);
            assert_int_equal(nest->open.count, 1);
            assert_int_equal(nest->open.items[0].name, thread + domain);
        }
    }
    collector_free(running);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(forgets_threads_that_have_no_open_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
