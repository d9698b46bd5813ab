/* What only callbacks show of memory: failed allocations, and virtual memory. */
#include "recorder/cuda/memory.h"

static map handle_devices;                 /* of physical allocations that have not been released */
static map mapping_sizes, mapping_devices; /* by address */

static int64_t device_at(const CUmemAllocationProp *properties) {
    return properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE ? properties->location.id
                                                                    : WARPLOG_HOST;
}

/* A pool that can't grow has found the device full, so that is where its failures count. */
static void record_failure(memory_place where, CUpti_CallbackId id,
                           const CUpti_CallbackData *call) {
    const void *arguments = call->functionParams;
    /* All others begin alike, with the result's address and then the size. */
    size_t bytes = ((const cuMemAlloc_v2_params *)arguments)->bytesize;
    switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2:
        bytes = ((const cuMemAllocPitch_v2_params *)arguments)->WidthInBytes *
                ((const cuMemAllocPitch_v2_params *)arguments)->Height;
        break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged:
        where.family = MANAGED_MEMORY;
        break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2:
        where.family = PINNED_MEMORY;
        where.device = WARPLOG_HOST;
        break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemCreate:
        where.family = MAPPED_MEMORY;
        where.device = device_at(((const cuMemCreate_params *)arguments)->prop);
        break;
    default:
        break;
    }
    emit_memory(&where, ARENA_ACTION_FAIL, CELL_NULL,
                bytes <= INT64_MAX ? (int64_t)bytes : INT64_MAX, call->functionName);
}

static bool allocates(CUpti_CallbackId id) {
    switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemCreate:
        return true;
    default:
        return false;
    }
}

static void record_map(memory_place where, const cuMemMap_params *mapping) {
    const int64_t *device = map_find(&handle_devices, (int64_t)mapping->handle);
    where.device = device ? *device : where.device; /* another process's has none */
    remember(&mapping_sizes, mapping->ptr, (int64_t)mapping->size);
    remember(&mapping_devices, mapping->ptr, where.device);
    emit_memory(&where, ARENA_ACTION_ALLOC, (int64_t)mapping->ptr, (int64_t)mapping->size, NULL);
}

/* One call may undo several mappings that adjoin. */
static void record_unmap(memory_place where, const cuMemUnmap_params *range) {
    int64_t bytes = 0;
    for (int64_t address = (int64_t)range->ptr; (uint64_t)address - range->ptr < range->size &&
                                                map_remove(&mapping_sizes, address, &bytes);
         address += bytes) {
        map_remove(&mapping_devices, address, &where.device);
        emit_memory(&where, ARENA_ACTION_FREE, address, CELL_NULL, NULL);
    }
}

static void record_mapping(memory_place where, CUpti_CallbackId id, const void *arguments) {
    where.family = MAPPED_MEMORY;
    if (id == CUPTI_DRIVER_TRACE_CBID_cuMemCreate) {
        const cuMemCreate_params *created = arguments;
        remember(&handle_devices, *created->handle, device_at(created->prop));
    } else if (id == CUPTI_DRIVER_TRACE_CBID_cuMemMap) {
        record_map(where, arguments);
    } else if (id == CUPTI_DRIVER_TRACE_CBID_cuMemUnmap) {
        record_unmap(where, arguments);
    } else {
        map_remove(&handle_devices, (int64_t)((const cuMemRelease_params *)arguments)->handle,
                   NULL);
    }
}

void memory_after_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    CUresult result = *(const CUresult *)call->functionReturnValue;
    bool has_failed = result == CUDA_ERROR_OUT_OF_MEMORY && allocates(id);
    warplog_name stack = allocates(id) || id == CUPTI_DRIVER_TRACE_CBID_cuMemMap ? stack_here() : 0;
    if (stack != 0) {
        call_note_stack(call->correlationId, stack);
    }
    if (!has_failed &&
        (result != CUDA_SUCCESS || call_role_of(CUPTI_CB_DOMAIN_DRIVER_API, id) != CALL_MAPPING)) {
        return;
    }
    pthread_mutex_lock(&capture.lock);
    memory_place where = {
        DEVICE_HEAP, device_of_context(call->contextUid), 0, CELL_NULL, THIS_THREAD, warplog_now(),
        stack};
    if (has_failed) {
        record_failure(where, id, call);
    } else {
        record_mapping(where, id, call->functionParams);
    }
    pthread_mutex_unlock(&capture.lock);
}
