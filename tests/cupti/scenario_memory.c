#include "program.h"

#define ALLOCATION CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION
#define RELEASE CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE

static CUpti_ActivityMemory3 change(cuda_function function,
                                    CUpti_ActivityMemoryOperationType operation,
                                    CUpti_ActivityMemoryKind kind, uint64_t address,
                                    uint64_t bytes) {
    return (CUpti_ActivityMemory3){CUPTI_ACTIVITY_KIND_MEMORY2,
                                   operation,
                                   kind,
                                   call(function),
                                   address,
                                   bytes,
                                   .timestamp = gpu_clock(),
                                   .streamId = UINT32_MAX};
}

static void add(CUpti_ActivityMemory3 record) {
    add_record(&record, sizeof record, NULL);
}

static void change_pool(uint64_t pool, CUpti_ActivityMemoryPoolOperationType operation,
                        uint64_t size) {
    ADD(CUpti_ActivityMemoryPool2, CUPTI_ACTIVITY_KIND_MEMORY_POOL, operation,
        CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL, .address = pool, .size = size,
        .timestamp = gpu_clock());
}

static void use_pool(uint64_t pool, CUpti_ActivityMemoryOperationType operation, uint64_t offset,
                     uint64_t bytes, uint64_t size) {
    CUpti_ActivityMemory3 record = change(RUNTIME(cudaMallocAsync_v11020), operation,
                                          CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, pool + offset, bytes);
    record.streamId = STREAM;
    record.memoryPoolConfig.memoryPoolType = CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL;
    record.memoryPoolConfig.address = pool;
    record.memoryPoolConfig.pool.size = size;
    add(record);
}

/* The first allocation is reported twice, and all of them backwards. */
static void use_heap(void) {
    CUpti_ActivityMemory3 records[4];
    records[0] = change(RUNTIME(cudaMalloc_v3020), ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                        0x1000, 1000);
    records[1] = records[0];
    records[1].contextId++;
    records[2] =
        change(RUNTIME(cudaFree_v3020), RELEASE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0x1000, 1000);
    records[3] =
        change(DRIVER(cuMemAlloc_v2), ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0x1000, 300);
    for (int i = 3; i >= 0; i--) {
        add(records[i]);
    }
}

static void map_memory(void) {
    CUmemAllocationProp on_second_device = {.location = {CU_MEM_LOCATION_TYPE_DEVICE, 1}};
    for (CUmemGenericAllocationHandle handle = 1; handle <= 3; handle++) {
        call_with(DRIVER(cuMemCreate), &(cuMemCreate_params){&handle, 0x100, &on_second_device, 0},
                  CUDA_SUCCESS);
        cuMemMap_params mapping = {0x50000 + 0x100 * handle, 0x100, 0, handle, 0};
        /* Whether or not CUPTI reports a mapping too, it counts once. */
        ADD(CUpti_ActivityMemory3, CUPTI_ACTIVITY_KIND_MEMORY2, ALLOCATION,
            CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, call_with(DRIVER(cuMemMap), &mapping, CUDA_SUCCESS),
            mapping.ptr, 0x100, .timestamp = gpu_clock());
        call_with(DRIVER(cuMemRelease), &(cuMemRelease_params){handle}, CUDA_SUCCESS);
    }
    call_with(DRIVER(cuMemUnmap), &(cuMemUnmap_params){0x50100, 0x200}, CUDA_SUCCESS);
    call_with(DRIVER(cuMemUnmap), &(cuMemUnmap_params){0x50300, 0x100}, CUDA_ERROR_INVALID_VALUE);
    call_with(DRIVER(cuMemCreate), &(cuMemCreate_params){NULL, 5000, &on_second_device, 0},
              CUDA_ERROR_OUT_OF_MEMORY);
}

static void fail_to_allocate(void) {
    const CUresult full = CUDA_ERROR_OUT_OF_MEMORY;
    call_with(DRIVER(cuMemAlloc_v2), &(cuMemAlloc_v2_params){NULL, 1000}, full);
    call_with(DRIVER(cuMemAlloc_v2), &(cuMemAlloc_v2_params){NULL, 0}, CUDA_ERROR_INVALID_VALUE);
    call_with(DRIVER(cuMemAllocPitch_v2), &(cuMemAllocPitch_v2_params){NULL, NULL, 100, 20, 4},
              full);
    call_with(DRIVER(cuMemAllocAsync), &(cuMemAllocAsync_params){NULL, 3000, NULL}, full);
    call_with(DRIVER(cuMemHostAlloc), &(cuMemHostAlloc_params){NULL, 4000, 0}, full);
}

void memory(void) {
    start_cuda(2);
    WAIT_UNTIL(machine.flushes > 0);
    use_heap();
    add(change(RUNTIME(cudaMallocHost_v3020), ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_PINNED, 0x2000,
               64));
    add(change(RUNTIME(cudaMallocManaged_v6000), ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
               0x3000, 128));

    change_pool(0x10000, CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_CREATED, 0);
    use_pool(0x10000, ALLOCATION, 0, 1024, 2048);
    use_pool(0x10000, ALLOCATION, 1024, 2048, 4096);
    use_pool(0x10000, RELEASE, 1024, 2048, 4096);
    change_pool(0x10000, CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_TRIMMED, 2048);
    use_pool(0x20000, ALLOCATION, 0, 512, 512);
    change_pool(0x20000, CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED, 512);

    map_memory();
    fail_to_allocate();
}
