#include "tests/support/support.h"

#include "analyzer/replay/ordered_map.h"

#include <stdlib.h>

enum {
    KEYS = 50000 /* enough for four levels */
};

/* Spreads the keys over all 64 bits, both ends included. */
static uint64_t key_at(size_t index) {
    return index == KEYS - 1 ? UINT64_MAX : index * (UINT64_MAX / KEYS);
}

static void toggle(ordered_map *map, bool *present, size_t index) {
    ordered_cursor cursor;
    ordered_entry *found = ordered_seek(map, key_at(index), &cursor);
    assert_int_equal(found != NULL, present[index]);
    if (found != NULL) {
        assert_int_equal(found->value, index);
        ordered_remove(map, &cursor);
    } else {
        ordered_entry entry = {.key = key_at(index), .value = index};
        assert_true(ordered_insert(map, &cursor, entry));
    }
    present[index] = !present[index];
}

static void check_against(const ordered_map *map, const bool *present) {
    ordered_cursor walk;
    ordered_seek(map, 0, &walk);
    const ordered_entry *previous = NULL;
    const ordered_entry *next = ordered_next(&walk);
    for (size_t index = 0; index < KEYS; index++) {
        ordered_cursor cursor;
        ordered_seek(map, key_at(index), &cursor);
        assert_ptr_equal(ordered_before(&cursor), previous);
        assert_ptr_equal(ordered_after(&cursor, 0), next);
        if (present[index]) {
            assert_int_equal(next->value, index);
            previous = next;
            next = ordered_next(&walk);
            assert_ptr_equal(ordered_after(&cursor, 1), next);
        }
    }
    assert_null(next);
    assert_ptr_equal(ordered_last(map), previous);
}

static void it_agrees_with_an_array_of_flags(void **state) {
    (void)state;
    static bool present[KEYS];
    ordered_map map = {0};
    unsigned seed = 1;
    for (size_t index = 0; index < KEYS; index++) {
        toggle(&map, present, index);
    }
    assert_true(map.height >= 3);
    for (int round = 0; round < 4; round++) {
        check_against(&map, present);
        for (int step = 0; step < KEYS; step++) {
            size_t index = (size_t)rand_r(&seed) % KEYS;
            if (round == 2 || present[index]) {
                toggle(&map, present, index);
            }
        }
    }
    for (size_t index = KEYS; index-- > 0;) {
        if (present[index]) {
            toggle(&map, present, index);
        }
    }
    assert_null(map.root);
    for (size_t index = KEYS; index-- > 0;) {
        toggle(&map, present, index);
    }
    check_against(&map, present);
    ordered_free(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_agrees_with_an_array_of_flags)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
