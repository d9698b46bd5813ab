/* Before libFuzzer starts, puts the target's seeds in the folder "corpus". */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);

static void write_seed(const void *bytes, size_t length) {
    static int number;
    char path[32];
    snprintf(path, sizeof path, "corpus/seed-%d", ++number);
    FILE *file = fopen(path, "wbe");
    if (file == NULL || fwrite(bytes, 1, length, file) != length || fclose(file) != 0) {
        perror(path);
        abort();
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    mkdir("corpus", 0777);
    fuzz_seeds(write_seed);
    return 0;
}
