/* CUDA's memory as arenas, named as the importers name them. The driver doesn't show its layout, so
 * all are opaque. Records arrive in no order, so events carry times and no sequence. */
#include "recorder/cuda/capture.h"

#include "base/array.h"
#include "base/map.h"

#include <stdio.h>

#define DEVICE_HEAP "device heap"
#define PINNED_MEMORY "pinned memory"
#define MANAGED_MEMORY "managed memory"
#define MAPPED_MEMORY "mapped memory"
#define LOCAL_POOL "memory pool"

/* Where an event happens. The first three identify the arena. */
typedef struct {
    const char *family;
    int64_t device;
    uint64_t pool; /* its address, or 0 */
    int64_t stream, thread, time_ns;
} place;

typedef struct {
    place identity;
    warplog_arena handle;
} known_arena;

static ARRAY(known_arena) arenas;

static warplog_arena find_arena(const place *where) {
    int siblings = 0;
    for (size_t i = 0; i < arenas.count; i++) {
        const place *known = &arenas.items[i].identity;
        if (known->device == where->device && strcmp(known->family, where->family) == 0) {
            if (known->pool == where->pool) {
                return arenas.items[i].handle;
            }
            siblings++;
        }
    }
    char name[64];
    snprintf(name, sizeof name, "%s %d", where->family, siblings + 1);
    known_arena added = {*where,
                         warplog_arena_create_with_layout(where->pool ? name : where->family,
                                                          (int)where->device, WARPLOG_OPAQUE)};
    return array_push(&arenas, added) ? added.handle : 0;
}

static void emit(const place *where, int64_t action, int64_t address, int64_t bytes,
                 const char *tag) {
    spooled_memory event = {ARENA_ROW_EMPTY, find_arena(where)};
    event.row.start_ns = where->time_ns;
    event.row.action = action;
    event.row.address = address;
    event.row.bytes = bytes;
    event.row.tag = tag != NULL && *tag != '\0' ? warplog_intern(tag) : 0;
    emit_gpu_row(TABLE_ARENA_ROWS, &event, sizeof event, (int)where->device, where->stream,
                 where->thread);
}

/* Replay needs a time, so a record without one takes that of its delivery. */
static int64_t time_of(uint64_t timestamp) {
    int64_t time_ns = 0;
    clock_interval(timestamp, timestamp, &time_ns, &(int64_t){0});
    return time_ns != CELL_NULL ? time_ns : warplog_now();
}

/* With two contexts on a device, CUPTI reports each operation twice. */
static bool is_repeat(const CUpti_ActivityMemory3 *record) {
    static uint64_t recent[1 << 12][3];
    uint64_t call = record->correlationId ? record->correlationId : record->timestamp;
    const uint64_t key[3] = {record->memoryOperationType, record->address, call};
    uint64_t *slot = recent[(key[0] + key[1] + (call << 2)) * 0x9E3779B97F4A7C15U >> 52];
    bool is_known = memcmp(slot, key, sizeof key) == 0;
    memcpy(slot, key, sizeof key);
    return is_known;
}

static const char *family_of(CUpti_ActivityMemoryKind kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
        return "pageable memory";
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
        return PINNED_MEMORY;
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
        return "arrays";
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
        return MANAGED_MEMORY;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC:
        return "static memory";
    default:
        return DEVICE_HEAP;
    }
}

void decode_memory(const CUpti_ActivityMemory3 *record) {
    call_note call = call_find_note(record->correlationId);
    if (call.is_mapping || is_repeat(record)) {
        return;
    }
    CUpti_ActivityMemoryPoolType pool = record->memoryPoolConfig.memoryPoolType;
    place where = {
        family_of(record->memoryKind), (int32_t)record->deviceId, 0, CELL_NULL, call.thread,
        time_of(record->timestamp)};
    bool is_local_pool = pool == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL;
    if (is_local_pool || pool == CUPTI_ACTIVITY_MEMORY_POOL_TYPE_IMPORTED) {
        where.family = is_local_pool ? LOCAL_POOL : "imported pool";
        where.pool = record->memoryPoolConfig.address;
        where.stream = stream_or_null(record->streamId);
    } else if (record->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
               record->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED) {
        where.device = WARPLOG_HOST;
    }
    /* A pool grows before it hands out a block, and shrinks after it takes one back. Its size is
     * stored every time, since another thread's change may yet arrive. */
    bool frees = record->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    if (frees) {
        emit(&where, ARENA_ACTION_FREE, (int64_t)record->address, CELL_NULL, NULL);
    }
    if (is_local_pool) {
        emit(&where, ARENA_ACTION_CAPACITY, CELL_NULL, (int64_t)record->memoryPoolConfig.pool.size,
             NULL);
    }
    if (!frees) {
        emit(&where, ARENA_ACTION_ALLOC, (int64_t)record->address, (int64_t)record->bytes,
             record->name);
    }
}

void decode_pool(const CUpti_ActivityMemoryPool2 *record) {
    if (record->memoryPoolType != CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
        return;
    }
    place where = {LOCAL_POOL, (int32_t)record->deviceId, record->address, CELL_NULL,
                   CELL_NULL,  time_of(record->timestamp)};
    bool ends =
        record->memoryPoolOperationType == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED;
    if (ends) {
        emit(&where, ARENA_ACTION_DESTROY, CELL_NULL, CELL_NULL, NULL);
    }
    emit(&where, ARENA_ACTION_CAPACITY, CELL_NULL, ends ? 0 : (int64_t)record->size, NULL);
}

/* ---- What only callbacks show: failures, and virtual memory ---- */

static map handle_devices;                 /* of physical allocations that have not been released */
static map mapping_sizes, mapping_devices; /* by address */

static void remember(map *table, uint64_t key, int64_t value) {
    int64_t *slot = key != (uint64_t)MAP_VACANT ? map_insert(table, (int64_t)key) : NULL;
    if (slot != NULL) {
        *slot = value;
    }
}

static int64_t device_at(const CUmemAllocationProp *properties) {
    return properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE ? properties->location.id
                                                                    : WARPLOG_HOST;
}

/* A pool that can't grow has found the device full, so that is where its failures count. */
static void record_failure(place where, CUpti_CallbackId id, const CUpti_CallbackData *call) {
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
    emit(&where, ARENA_ACTION_FAIL, CELL_NULL, bytes <= INT64_MAX ? (int64_t)bytes : INT64_MAX,
         call->functionName);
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

static void record_map(place where, const cuMemMap_params *mapping) {
    const int64_t *device = map_find(&handle_devices, (int64_t)mapping->handle);
    where.device = device ? *device : where.device; /* another process's has none */
    remember(&mapping_sizes, mapping->ptr, (int64_t)mapping->size);
    remember(&mapping_devices, mapping->ptr, where.device);
    emit(&where, ARENA_ACTION_ALLOC, (int64_t)mapping->ptr, (int64_t)mapping->size, NULL);
}

/* One call may undo several mappings that adjoin. */
static void record_unmap(place where, const cuMemUnmap_params *range) {
    int64_t bytes = 0;
    for (int64_t address = (int64_t)range->ptr; (uint64_t)address - range->ptr < range->size &&
                                                map_remove(&mapping_sizes, address, &bytes);
         address += bytes) {
        map_remove(&mapping_devices, address, &where.device);
        emit(&where, ARENA_ACTION_FREE, address, CELL_NULL, NULL);
    }
}

static void record_mapping(place where, CUpti_CallbackId id, const void *arguments) {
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
    if (!has_failed &&
        (result != CUDA_SUCCESS || call_role_of(CUPTI_CB_DOMAIN_DRIVER_API, id) != CALL_MAPPING)) {
        return;
    }
    pthread_mutex_lock(&capture.lock);
    place where = {DEVICE_HEAP,  device_of_context(call->contextUid), 0, CELL_NULL, THIS_THREAD,
                   warplog_now()};
    if (has_failed) {
        record_failure(where, id, call);
    } else {
        record_mapping(where, id, call->functionParams);
    }
    pthread_mutex_unlock(&capture.lock);
}
