/* The simulated allocators against a byte map that is searched from its start. */
#include "tests/support/support.h"

#include "analyzer/memory/policies.h"

#include <stdlib.h>
#include <string.h>

enum {
    BYTES = 2048,
    SLOTS = 24,
    STEPS = 3000
};

typedef struct {
    bool used[BYTES];
    int top;
} byte_map;

static bool is_free(const byte_map *model, int start, int size) {
    return start + size <= model->top && memchr(model->used + start, true, (size_t)size) == NULL;
}

/* The size of the hole that begins at `start`, or 0. */
static int hole_at(const byte_map *model, policy_kind kind, int start) {
    int size = 0;
    if (kind != POLICY_BUDDY) {
        while ((start == 0 || model->used[start - 1]) && is_free(model, start + size, 1)) {
            size++;
        }
        return size;
    }
    for (int tried = 1; start % tried == 0 && is_free(model, start, tried); tried *= 2) {
        size = tried;
    }
    return size > 0 && is_free(model, start & -(2 * size), 2 * size) ? 0 : size;
}

static int place(const byte_map *model, policy_kind kind, int size) {
    int best = model->top;
    for (int start = 0, best_size = BYTES + 1; start < model->top; start++) {
        int hole = hole_at(model, kind, start);
        if (hole >= size && hole < best_size) {
            best = start;
            best_size = kind == POLICY_FIRST_FIT ? 0 : hole;
        }
    }
    return best;
}

static void mark(byte_map *model, policy_kind kind, int start, int size, bool used) {
    memset(model->used + start, used, (size_t)size);
    const bool *last = memrchr(model->used, true, BYTES);
    if (kind != POLICY_BUDDY) {
        model->top = last ? (int)(last - model->used) + 1 : 0;
    }
}

static void check(policy_kind kind) {
    byte_map model = {.top = kind == POLICY_BUDDY ? BYTES : 0};
    policy tested;
    assert_true(policy_start(&tested, kind, 0));
    int starts[SLOTS] = {0}, sizes[SLOTS] = {0}, asked[SLOTS] = {0};
    unsigned seed = 5;
    for (int step = 0; step < STEPS; step++) {
        int slot = rand_r(&seed) % SLOTS;
        if (sizes[slot] > 0) {
            assert_true(policy_release(&tested, slot, (uint64_t)asked[slot]));
            mark(&model, kind, starts[slot], sizes[slot], false);
            sizes[slot] = 0;
        } else {
            asked[slot] = 1 + rand_r(&seed) % 32;
            for (sizes[slot] = kind == POLICY_BUDDY ? 1 : asked[slot]; sizes[slot] < asked[slot];) {
                sizes[slot] *= 2;
            }
            starts[slot] = place(&model, kind, sizes[slot]);
            assert_int_equal(policy_probe(&tested, (uint64_t)asked[slot]),
                             starts[slot] + sizes[slot]);
            assert_true(policy_allocate(&tested, slot, (uint64_t)asked[slot]));
            mark(&model, kind, starts[slot], sizes[slot], true);
        }
    }
    policy_free(&tested);
}

static void each_policy_places_blocks_as_its_name_says(void **state) {
    (void)state;
    check(POLICY_FIRST_FIT);
    check(POLICY_BEST_FIT);
    check(POLICY_BUDDY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_policy_places_blocks_as_its_name_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
