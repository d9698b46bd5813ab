/* The sample's kernels. They use integers, so that the host can check every word exactly. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* words[i] = scramble(seed + i) */
cudaError_t launch_fill(uint32_t *words, uint32_t count, uint32_t seed, cudaStream_t stream);
/* words[i] = scramble(words[i]) */
cudaError_t launch_scramble(uint32_t *words, uint32_t count, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

static inline __host__ __device__ uint32_t scramble(uint32_t word) {
    return (word ^ (word >> 15)) * 0x9E3779B1U + 1U;
}

#endif
