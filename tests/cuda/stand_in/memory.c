/* Device memory is host memory, so the sanitizers check its bounds. */
#include "device.h"

#include <stdlib.h>
#include <string.h>

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    LOCKED;
    forbid_during_capture();
    return posix_memalign(devPtr, 256, size) == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return cudaMalloc(ptr, size);
}

cudaError_t cudaFree(void *devPtr) {
    free(devPtr);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr) {
    return cudaFree(ptr);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    (void)kind, (void)stream;
    uintptr_t to = (uintptr_t)dst;
    uintptr_t from = (uintptr_t)src;
    rule(to + count <= from || from + count <= to, "the two sides of a copy don't overlap");
    memcpy(dst, src, count);
    return cudaSuccess;
}
