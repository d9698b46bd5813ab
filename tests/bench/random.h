/* The same numbers on every run. */
#ifndef WARPLOG_TESTS_BENCH_RANDOM_H
#define WARPLOG_TESTS_BENCH_RANDOM_H

#include <stdint.h>

static inline int64_t random_below(int64_t limit) {
    static _Thread_local uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((state >> 32) * (uint64_t)limit >> 32);
}

/* From 1 to 2^bits, with every order of magnitude about as likely. */
static inline int64_t random_magnitude(int bits) {
    return 1 + random_below(INT64_C(2) << random_below(bits));
}

#endif
