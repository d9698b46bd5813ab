/* A driver for which the addresses from 4 GiB up are on device 1. */
#include <cuda.h>

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr) {
    if (ptr >> 32 == 0) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *(int *)data = attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 1;
    return CUDA_SUCCESS;
}
