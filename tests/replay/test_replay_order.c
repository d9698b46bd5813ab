/* However rows are stored, and however little room there is to reorder them, replay sees them in
 * sequence. */
#include "tests/support/trace_builder.h"

#include "analyzer/replay/replay.h"

#include <stdlib.h>

enum {
    EVENTS = 5000,
    LOST_EVERY = 997
};

typedef struct {
    int64_t latest[2], events, restarts;
} witness;

static bool see(void *context, const arena_state *arena, const arena_row *event) {
    witness *seen = context;
    int64_t *latest = &seen->latest[arena->identity.device];
    assert_true(event->sequence > *latest);
    *latest = event->sequence;
    seen->events++;
    return true;
}

static void forget(void *context) {
    witness *seen = context;
    *seen = (witness){{-1, -1}, 0, seen->restarts + 1};
}

/* Two arenas, whose rows are shuffled within stretches of `disorder`. Five of each are lost. */
static void write_shuffled(int disorder) {
    int order[EVENTS] = {0};
    unsigned seed = 7;
    for (int i = 0; i < EVENTS; i++) {
        int other = i - rand_r(&seed) % (i % disorder + 1);
        order[i] = order[other];
        order[other] = i;
    }
    trace_builder *builder = builder_begin("t.db");
    for (int i = 0; i < 2 * EVENTS; i++) {
        if (order[i / 2] % LOST_EVERY != LOST_EVERY - 1) {
            builder_add(builder, "alloc %d %d 1 sequence=%d arena=pool device=%d", -i, order[i / 2],
                        order[i / 2], i % 2);
        }
    }
    builder_finish(builder);
}

static void check_order(size_t reorder_rows, int restarts) {
    failure error;
    trace *opened = trace_open("t.db", &TRACE_NO_FILTERS, &error);
    assert_succeeds(opened, error);
    witness seen = {.latest = {-1, -1}};
    replay run = {.options = {.context = &seen, .after_event = see},
                  .restart = forget,
                  .reorder_rows = reorder_rows};
    assert_succeeds(replay_run(&run, opened, &error), error);
    assert_int_equal(seen.events, 2 * (EVENTS - 5));
    assert_int_equal(seen.restarts, restarts);
    assert_int_equal(run.arenas.items[1].state.figures.problems[ARENA_LOST_EVENTS], 5);
    assert_int_equal(run.arenas.items[1].state.live_bytes, EVENTS - 5);
    replay_free(&run);
    trace_close(opened);
}

static void nearly_ordered_rows_need_no_sort(void **state) {
    (void)state;
    write_shuffled(1);
    check_order(1, 0);
    write_shuffled(50);
    check_order(0, 0);
    check_order(128, 0);
}

static void other_rows_are_sorted(void **state) {
    (void)state;
    write_shuffled(EVENTS);
    check_order(0, 0);
    check_order(256, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(nearly_ordered_rows_need_no_sort),
                                       SCRATCH_TEST(other_rows_are_sorted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
