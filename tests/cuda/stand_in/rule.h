/* How a stand-in ends a program that does what NVIDIA's libraries don't allow. */
#ifndef WARPLOG_TESTS_CUDA_RULE_H
#define WARPLOG_TESTS_CUDA_RULE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void rule(bool kept, const char *text) {
    if (!kept) {
        fprintf(stderr, "broken rule: %s\n", text);
        abort();
    }
}

#endif
