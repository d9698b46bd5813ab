/* samples/cuda/kernels.cu for the stand-in, so that the rest of that sample runs with no GPU. */
#include "samples/cuda/kernels.h"
#include "stand_in/stand_in.h"

static void fill_words(uint32_t *words, uint32_t count, uint32_t seed) {
    for (uint32_t i = 0; i < count; i++) {
        words[i] = scramble(seed + i);
    }
}

static void scramble_words(uint32_t *words, uint32_t count, uint32_t seed) {
    (void)seed;
    for (uint32_t i = 0; i < count; i++) {
        words[i] = scramble(words[i]);
    }
}

cudaError_t launch_fill(uint32_t *words, uint32_t count, uint32_t seed, cudaStream_t stream) {
    return stand_in_launch((stand_in_kernel){fill_words, words, count, seed}, stream);
}

cudaError_t launch_scramble(uint32_t *words, uint32_t count, cudaStream_t stream) {
    return stand_in_launch((stand_in_kernel){scramble_words, words, count, 0}, stream);
}
