#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    fuzz_import(bytes, length);
    return 0;
}

void fuzz_seeds(fuzz_seed_sink *add) {
    fuzz_seed_files(add, "tests/pytorch/fixtures/*.json");
}
