/* A fuzz target is one file here, fuzz_NAME.c, that defines the first two functions. It becomes the
 * test test_fuzz_NAME, which tries a fixed series of mutations, and the libFuzzer program that
 * `./run fuzz NAME` runs. */
#ifndef WARPLOG_TESTS_FUZZ_FUZZ_H
#define WARPLOG_TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Aborts on a wrong outcome, and otherwise returns 0. It may use the current folder. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Passes some valid inputs to `add`, which copies them. */
typedef void fuzz_seed_sink(const void *bytes, size_t length);
void fuzz_seeds(fuzz_seed_sink *add);

/* Passes each file that matches a pattern such as "tests/pytorch/fixtures/trace*.json". */
void fuzz_seed_files(fuzz_seed_sink *add, const char *pattern);
/* Imports the bytes as a file: that gives a trace that opens, or an error and no trace. */
void fuzz_import(const uint8_t *bytes, size_t length);

#endif
