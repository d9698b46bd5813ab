#include "kernels.h"

static const uint32_t BLOCK_SIZE = 256;

__global__ void fill_words(uint32_t *words, uint32_t count, uint32_t seed) {
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        words[i] = scramble(seed + i);
    }
}

__global__ void scramble_words(uint32_t *words, uint32_t count) {
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        words[i] = scramble(words[i]);
    }
}

static uint32_t blocks_for(uint32_t count) {
    return (count + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

cudaError_t launch_fill(uint32_t *words, uint32_t count, uint32_t seed, cudaStream_t stream) {
    fill_words<<<blocks_for(count), BLOCK_SIZE, 0, stream>>>(words, count, seed);
    return cudaGetLastError();
}

cudaError_t launch_scramble(uint32_t *words, uint32_t count, cudaStream_t stream) {
    scramble_words<<<blocks_for(count), BLOCK_SIZE, 0, stream>>>(words, count);
    return cudaGetLastError();
}
