/* Seeded events that contradict each other: every report still answers, and they agree. */
#include "tests/support/trace_builder.h"

#include "base/array.h"

#include <stdlib.h>

enum {
    TRACES = 4,
    EVENTS = 1500
};

static const char *any_number(unsigned *seed, bool is_extreme) {
    static const char *const extremes[] = {
        "-", "0", "-1", "-9223372036854775807", "9223372036854775807", "2305843009213693952"};
    int choice = rand_r(seed) % 200;
    return is_extreme && choice < (int)COUNT_OF(extremes) ? extremes[choice]
                                                          : format_text("%d", 8 + choice % 40 * 8);
}

static void write_nonsense(unsigned seed, bool is_extreme) {
    static const char *const actions[] = {
        "alloc",      "alloc",    "alloc",        "alloc",      "alloc", "free",
        "free",       "free",     "move",         "move",       "fail",  "reserve",
        "resize",     "release",  "capacity",     "extent",     "label", "inherit",
        "checkpoint", "rollback", "defrag_begin", "defrag_end", "reset", "destroy"};
    static const char *const layouts[] = {"contiguous", "contiguous", "opaque", "paged"};
    trace_builder *builder = builder_begin("t.db");
    for (int event = 0; event < EVENTS; event++) {
        int arena = rand_r(&seed) % 4;
        const char *action =
            actions[(size_t)rand_r(&seed) % (COUNT_OF(actions) - (event % 16 ? 2 : 0))];
        int time = event * 10 + rand_r(&seed) % 30;
        const char *address = any_number(&seed, is_extreme);
        const char *bytes = any_number(&seed, is_extreme);
        builder_add(builder, "%s %d %s %s %s tag=t%d arena=a%d layout=%s device=0", action, time,
                    address, bytes, any_number(&seed, is_extreme), event % 3, arena,
                    layouts[arena]);
        if (event % 100 == 0) {
            builder_add(builder, "range %d 900 step 0", event * 10);
        }
    }
    builder_finish(builder);
}

static void every_report_answers(void **state) {
    (void)state;
    write_file("map.lua",
               "return { columns = { { name = 'live', type = 'ratio' } }, run = function(trace)"
               " trace:address_map({ slices = 9, bands = 7 }) end }");
    const char *more = getenv("WARPLOG_TEST_SEEDS");
    int traces = more ? (int)strtol(more, NULL, 10) : TRACES;
    for (int seed = 0; seed < traces; seed++) {
        bool is_extreme = seed % 2 == 1;
        write_nonsense((unsigned)seed, is_extreme);
        run_ok("for report in peak leaks oom cycles what-if memory map.lua; do warplog report "
               "$report t.db %s >/dev/null 2>said || { grep -v warning: said >&2; exit 1; }; done",
               seed % 4 < 2 ? "" : "--from 3us --to 9us");
        if (!is_extreme) {
            const char *peak = query_report(
                "arena t.db", "SELECT peak_bytes_allocated FROM report WHERE name = 'a0'");
            assert_report("peak t.db --arena a0", "SELECT sum(bytes) FROM report", peak);
            assert_report("memory t.db --arena a0 --points 7", "SELECT max(live_bytes) FROM report",
                          peak);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(every_report_answers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
