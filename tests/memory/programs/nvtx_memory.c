/* Describes its allocators with NVTX alone. It never touches the addresses. */
#include <cuda.h>
#include <nvtx3/nvToolsExtMem.h>

#define HEADER(type) .extCompatID = NVTX_EXT_COMPATID_MEM, .structSize = sizeof(type)
#define AT(address) ((const void *)(uintptr_t)(address))
#define ON_DEVICE 0x100000000

static nvtxDomainHandle_t domain;

static nvtxMemHeapHandle_t add_heap(const char *name, uint64_t address, size_t bytes) {
    nvtxMemVirtualRangeDesc_t range = {bytes, AT(address)};
    nvtxMemHeapDesc_t heap = {HEADER(nvtxMemHeapDesc_t),
                              .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                              .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                              .typeSpecificDescSize = sizeof range,
                              .typeSpecificDesc = &range,
                              .messageType = name ? NVTX_MESSAGE_TYPE_ASCII : NVTX_MESSAGE_UNKNOWN,
                              .message.ascii = name};
    return nvtxMemHeapRegister(domain, &heap);
}

static nvtxMemRegionHandle_t add_region(nvtxMemHeapHandle_t heap, uint64_t address, size_t bytes) {
    nvtxMemRegionHandle_t handle = NULL;
    nvtxMemVirtualRangeDesc_t range = {bytes, AT(address)};
    nvtxMemRegionsRegister(domain,
                           &(nvtxMemRegionsRegisterBatch_t){HEADER(nvtxMemRegionsRegisterBatch_t),
                                                            NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1,
                                                            sizeof range, &range, &handle});
    return handle;
}

int main(void) {
    int type = 0;
    cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                          ON_DEVICE); /* loads the driver */
    domain = nvtxDomainCreateA("library");

    nvtxMemHeapHandle_t pool = add_heap("pool", ON_DEVICE, 4096);
    nvtxMemRegionRef_t kept = {.handle = add_region(pool, ON_DEVICE, 100)};
    nvtxMemRegionRef_t freed = {.pointer = AT(ON_DEVICE + 512)};
    add_region(pool, ON_DEVICE + 512, 200);
    add_region(pool, ON_DEVICE + 1024, 10);
    nvtxMemRegionNameDesc_t name = {NVTX_MEM_REGION_REF_TYPE_HANDLE, NVTX_MESSAGE_TYPE_UNICODE,
                                    kept, .name.unicode = L"wëights"};
    nvtxMemRegionsName(domain, &(nvtxMemRegionsNameBatch_t){HEADER(nvtxMemRegionsNameBatch_t), 0, 1,
                                                            sizeof name, &name, 0});
    nvtxMemRegionsUnregister(
        domain, &(nvtxMemRegionsUnregisterBatch_t){HEADER(nvtxMemRegionsUnregisterBatch_t),
                                                   NVTX_MEM_REGION_REF_TYPE_POINTER, 1,
                                                   sizeof freed, &freed});
    nvtxMemVirtualRangeDesc_t grown = {1000, AT(ON_DEVICE + 1024)};
    nvtxMemRegionsResize(domain, &(nvtxMemRegionsResizeBatch_t){HEADER(nvtxMemRegionsResizeBatch_t),
                                                                NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1,
                                                                sizeof grown, &grown});

    nvtxMemHeapHandle_t scratch = add_heap(NULL, 0x10000, 256);
    add_region(scratch, 0x10000, 64);
    nvtxMemHeapReset(domain, scratch);
    add_region(scratch, 0x10000, 32);
    nvtxMemHeapUnregister(domain, scratch);

    add_region(NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, 0x10000, 7);
    nvtxMemHeapRegister(domain, NULL);
    nvtxMemRegionsRegister(domain, NULL);
    return 0;
}
