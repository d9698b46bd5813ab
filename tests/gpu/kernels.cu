#include "workloads.h"

static const unsigned BLOCKS = 4096, THREADS = 256;

__device__ uint64_t device_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(uint64_t duration_ns) {
    for (uint64_t end = device_ns() + duration_ns; device_ns() < end;) {
    }
}

__global__ void nothing() {}

__global__ void copy(float4 *to, const float4 *from, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        to[i] = from[i];
    }
}

__global__ void arithmetic(float *result, unsigned lanes) {
    if (threadIdx.x % 32 >= lanes) {
        return;
    }
    float value = (float)threadIdx.x;
    for (int i = 0; i < 20000; i++) {
        value = value * 0.999f + 0.5f;
    }
    if (value < 0) { /* never, but the compiler can't tell */
        *result = value;
    }
}

void launch_spin(uint64_t duration_ns, cudaStream_t stream) {
    spin<<<2, 64, 128, stream>>>(duration_ns);
}

void launch_nothing(cudaStream_t stream) {
    nothing<<<1, 1, 0, stream>>>();
}

void launch_copy(void *to, const void *from, size_t bytes, cudaStream_t stream) {
    copy<<<BLOCKS, THREADS, 0, stream>>>((float4 *)to, (const float4 *)from,
                                         bytes / sizeof(float4));
}

void launch_arithmetic(float *result, unsigned lanes, cudaStream_t stream) {
    arithmetic<<<BLOCKS, THREADS, 0, stream>>>(result, lanes);
}
