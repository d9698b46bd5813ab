/* A fuzz target is one file here, fuzz_NAME.c, that defines the first two functions. It becomes the
 * test test_fuzz_NAME, which tries a fixed series of mutations, and the libFuzzer program that
 * `./run fuzz NAME` runs. */
#ifndef WARPLOG_TESTS_FUZZ_FUZZ_H
#define WARPLOG_TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Aborts on a wrong outcome, and otherwise returns 0. It may use the current folder. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Passes some valid inputs to `add`, which copies them. */
typedef void fuzz_seed_sink(const void *bytes, size_t length);
void fuzz_seeds(fuzz_seed_sink *add);

static inline void require(bool holds) {
    if (!holds) {
        abort();
    }
}

/* Passes each file that matches a pattern such as "tests/pytorch/fixtures/trace*.json". */
void fuzz_seed_files(fuzz_seed_sink *add, const char *pattern);

/* Making a trace costs far more than reading an input, so inputs share one. */
enum {
    INPUTS_PER_TRACE = 100
};

/* Imports the bytes as a file: that gives rows of a trace that opens, or an error. */
void fuzz_import(const uint8_t *bytes, size_t length);

#endif
