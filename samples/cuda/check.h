/* Any failure ends the sample. */
#ifndef CHECK_H
#define CHECK_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const char *what, const char *why) {
    if (!condition) {
        fprintf(stderr, "warplog-sample-cuda: %s: %s\n", what, why);
        exit(2);
    }
}

static inline void check_status(cudaError_t status, const char *call) {
    require(status == cudaSuccess, call, cudaGetErrorString(status));
}

#define CHECK(call) check_status((call), #call)

#endif
