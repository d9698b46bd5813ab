/* NVTX's memory extension: each heap is an arena, and its regions are the blocks. A region's handle
 * is its address, and it belongs to the smallest heap around that address. */
#include "recorder/library/arenas.h"
#include "recorder/library/library.h"
#include "recorder/nvtx/messages.h"

#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <nvtx3/nvToolsExtMem.h>

typedef struct {
    uint64_t start, bytes;
    warplog_arena arena;
} heap;

/* Under the library's lock, in order of registration. */
static region heap_table;
static size_t heap_count;
static warplog_arena outside_heaps;

static heap *heaps(void) {
    return heap_table.bytes;
}

/* NVTX doesn't say where a heap is. A program that has not loaded CUDA has only host memory. */
static int device_of(uint64_t address) {
    int saved_errno = errno;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(cuPointerGetAttribute) *ask = NULL;
    *(void **)&ask = driver ? dlsym(driver, "cuPointerGetAttribute") : NULL;
    unsigned type = 0;
    int ordinal = 0;
    bool is_on_device = ask != NULL && !ask(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) &&
                        type == CU_MEMORYTYPE_DEVICE &&
                        !ask(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    if (driver != NULL) {
        dlclose(driver);
    }
    errno = saved_errno;
    return is_on_device ? ordinal : WARPLOG_HOST;
}

static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain,
                                         const nvtxMemHeapDesc_t *given) {
    if (given == NULL || given->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !given->typeSpecificDesc) {
        return NVTX_MEM_HEAP_HANDLE_NO_TOOL;
    }
    const nvtxMemVirtualRangeDesc_t *range = given->typeSpecificDesc;
    heap added = {(uintptr_t)range->ptr, range->size, 0};
    int device = device_of(added.start);
    warplog_name name = nvtx_message_name(given->messageType, given->message);
    char text[256];
    library_lock();
    name_copy_text(name ? name : (warplog_name)(uintptr_t)domain, text, sizeof text);
    if (!tables_are_torn && region_reserve(&heap_table, (heap_count + 1) * sizeof added)) {
        added.arena = warplog_arena_create(*text ? text : "NVTX heap", device);
        warplog_arena_reserve(added.arena, added.start, added.bytes);
        heaps()[heap_count++] = added;
    }
    library_unlock();
    return (nvtxMemHeapHandle_t)(uintptr_t)added.start;
}

static heap *find_heap(nvtxMemHeapHandle_t handle) {
    for (size_t index = tables_are_torn ? 0 : heap_count; index > 0; index--) {
        if (heaps()[index - 1].start == (uintptr_t)handle) {
            return &heaps()[index - 1];
        }
    }
    return NULL;
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t handle) {
    (void)domain;
    library_lock();
    heap *found = find_heap(handle);
    if (found != NULL) {
        warplog_arena_destroy(found->arena);
        memmove(found, found + 1, (size_t)(heaps() + --heap_count - found) * sizeof *found);
    }
    library_unlock();
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t handle) {
    (void)domain;
    library_lock();
    const heap *found = find_heap(handle);
    warplog_arena arena = found ? found->arena : handle == NULL ? outside_heaps : 0;
    library_unlock();
    warplog_arena_reset(arena);
}

static warplog_arena arena_at(const void *pointer) {
    library_lock();
    const heap *smallest = NULL;
    for (size_t index = 0; !tables_are_torn && index < heap_count; index++) {
        const heap *tried = &heaps()[index];
        if ((uintptr_t)pointer - tried->start < tried->bytes &&
            (smallest == NULL || tried->bytes <= smallest->bytes)) {
            smallest = tried;
        }
    }
    if (smallest == NULL && outside_heaps == 0) {
        outside_heaps =
            warplog_arena_create_with_layout("NVTX regions", WARPLOG_HOST, WARPLOG_OPAQUE);
    }
    warplog_arena arena = smallest ? smallest->arena : outside_heaps;
    library_unlock();
    return arena;
}

/* A batch says how large its elements are, so that they can grow. */
static const void *element(const void *elements, size_t size, size_t index) {
    return (const char *)elements + size * index;
}

static void register_regions(nvtxDomainHandle_t domain,
                             const nvtxMemRegionsRegisterBatch_t *batch) {
    (void)domain;
    bool is_usable =
        batch && batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && batch->regionDescElements;
    for (size_t index = 0; is_usable && index < batch->regionCount; index++) {
        const nvtxMemVirtualRangeDesc_t *range =
            element(batch->regionDescElements, batch->regionDescElementSize, index);
        warplog_arena_alloc(arena_at(range->ptr), (uintptr_t)range->ptr, range->size, 0);
        if (batch->regionHandleElementsOut != NULL) {
            batch->regionHandleElementsOut[index] = (nvtxMemRegionHandle_t)(uintptr_t)range->ptr;
        }
    }
}

static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *batch) {
    (void)domain;
    bool is_usable =
        batch && batch->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS && batch->regionDescElements;
    for (size_t index = 0; is_usable && index < batch->regionDescCount; index++) {
        const nvtxMemVirtualRangeDesc_t *range =
            element(batch->regionDescElements, batch->regionDescElementSize, index);
        warplog_arena arena = arena_at(range->ptr);
        warplog_arena_free(arena, (uintptr_t)range->ptr);
        warplog_arena_alloc(arena, (uintptr_t)range->ptr, range->size, 0);
    }
}

static void unregister_regions(nvtxDomainHandle_t domain,
                               const nvtxMemRegionsUnregisterBatch_t *batch) {
    (void)domain;
    for (size_t index = 0; batch && batch->refElements && index < batch->refCount; index++) {
        const nvtxMemRegionRef_t *reference =
            element(batch->refElements, batch->refElementSize, index);
        warplog_arena_free(arena_at(reference->pointer), (uintptr_t)reference->pointer);
    }
}

static void name_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsNameBatch_t *batch) {
    (void)domain;
    for (size_t index = 0; batch && batch->regionElements && index < batch->regionCount; index++) {
        const nvtxMemRegionNameDesc_t *given =
            element(batch->regionElements, batch->regionElementSize, index);
        emit_arena_event(arena_at(given->region.pointer), ARENA_ACTION_LABEL, ARENA_LABELS,
                         (arena_event){.address = (uintptr_t)given->region.pointer,
                                       .bytes = NOT_GIVEN,
                                       .labels = nvtx_message_name(given->nameType, given->name)});
    }
}

/* The conditional makes the compiler check each function against NVTX's own declaration. */
#define HOOK(name, function)                                                                       \
    slots[NVTX3EXT_CBID_##name] = (intptr_t)(1 ? (function) : (__typeof__(name) *)NULL)

__attribute__((visibility("default"))) int
InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);

/* Every extension comes here. NVTX switches off the functions that are left unset. */
int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module) {
    if (module->moduleId == NVTX_EXT_MODULEID_MEM && module->compatId == NVTX_EXT_COMPATID_MEM &&
        module->segmentsCount > 0 &&
        module->segments->slotCount > NVTX3EXT_CBID_nvtxMemRegionsName) {
        intptr_t *slots = module->segments->functionSlots;
        HOOK(nvtxMemHeapRegister, register_heap);
        HOOK(nvtxMemHeapUnregister, unregister_heap);
        HOOK(nvtxMemHeapReset, reset_heap);
        HOOK(nvtxMemRegionsRegister, register_regions);
        HOOK(nvtxMemRegionsResize, resize_regions);
        HOOK(nvtxMemRegionsUnregister, unregister_regions);
        HOOK(nvtxMemRegionsName, name_regions);
    }
    return 1;
}
