/* Runs a fuzz target without libFuzzer: on its seeds, and on mutations of them that are the same on
 * every run. WARPLOG_FUZZ_ROUNDS sets how many. */
#include "tests/support/support.h"

#include "base/array.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    DEFAULT_ROUNDS = 2000,
    MOST_CHANGES = 4,
    LONGEST_STRETCH = 48
};

typedef struct {
    uint8_t *bytes;
    size_t length;
} input;

static ARRAY(input) seeds;

/* With no room to spare, so that a sanitizer sees any read past the end. */
static input copy_of(const void *bytes, size_t length, size_t spare) {
    input copy = {malloc(length + spare > 0 ? length + spare : 1), length};
    require(copy.bytes != NULL);
    memcpy(copy.bytes, bytes, length);
    return copy;
}

static void keep_seed(const void *bytes, size_t length) {
    assert_true(array_push(&seeds, copy_of(bytes, length, 0)));
}

static size_t random_below(size_t limit) {
    static unsigned short state[3] = {1, 2, 3};
    return limit > 0 ? (size_t)nrand48(state) % limit : 0;
}

static size_t stretch_from(size_t start, size_t length) {
    return 1 + random_below(length - start < LONGEST_STRETCH ? length - start : LONGEST_STRETCH);
}

static void change(input *data) {
    static const uint8_t edges[] = {0x00, 0x01, 0x7F, 0x80, 0xFF, '9', '-'};
    size_t at = random_below(data->length), from = random_below(data->length);
    size_t stretch = stretch_from(at > from ? at : from, data->length);
    uint8_t *place = data->bytes + at;
    switch (random_below(6)) {
    case 0:
        *place ^= (uint8_t)(1U << random_below(8));
        break;
    case 1:
        memset(place, edges[random_below(sizeof edges)], stretch < 8 ? stretch : 1);
        break;
    case 2:
        memmove(place, data->bytes + from, stretch);
        break;
    case 3:
        memmove(place + stretch, place, data->length - at);
        data->length += stretch;
        break;
    case 4:
        data->length -= stretch;
        memmove(place, place + stretch, data->length - at);
        break;
    default:
        data->length = random_below(4) == 0 ? at : data->length;
    }
}

static void survives_mutations_of_its_seeds(void **state) {
    (void)state;
    const char *setting = getenv("WARPLOG_FUZZ_ROUNDS");
    size_t rounds = setting ? strtoul(setting, NULL, 10) : DEFAULT_ROUNDS;
    fuzz_seeds(keep_seed);
    assert_true(seeds.count > 0);
    for (size_t round = 0; seeds.count > 0 && round < rounds; round++) {
        input seed = seeds.items[round % seeds.count];
        input changed = copy_of(seed.bytes, seed.length, MOST_CHANGES * LONGEST_STRETCH);
        size_t changes = round < seeds.count ? 0 : 1 + random_below(MOST_CHANGES);
        while (changes-- > 0 && changed.length > 0) {
            change(&changed);
        }
        input exact = copy_of(changed.bytes, changed.length, 0);
        assert_int_equal(LLVMFuzzerTestOneInput(exact.bytes, exact.length), 0);
        free(exact.bytes);
        free(changed.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(survives_mutations_of_its_seeds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
