/* CUDA's memory as arenas, named as the importers name them. The driver doesn't show its layout, so
 * all are opaque. Records arrive in no order, so events carry times and no sequence. */
#include "recorder/cuda/memory.h"

#include "base/array.h"

#include <stdio.h>

typedef struct {
    memory_place identity;
    warplog_arena handle;
} known_arena;

static ARRAY(known_arena) arenas;

static warplog_arena find_arena(const memory_place *where) {
    int siblings = 0;
    for (size_t i = 0; i < arenas.count; i++) {
        const memory_place *known = &arenas.items[i].identity;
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

void emit_memory(const memory_place *where, int64_t action, int64_t address, int64_t bytes,
                 const char *tag) {
    spooled_memory event = {ARENA_ROW_EMPTY, find_arena(where)};
    event.row.start_ns = where->time_ns;
    event.row.action = action;
    event.row.address = address;
    event.row.bytes = bytes;
    event.row.tag = tag != NULL && *tag != '\0' ? warplog_intern(tag) : 0;
    event.row.stack =
        action == ARENA_ACTION_ALLOC || action == ARENA_ACTION_FAIL ? where->stack : 0;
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
    memory_place where = {family_of(record->memoryKind),
                          (int32_t)record->deviceId,
                          0,
                          CELL_NULL,
                          call.thread,
                          time_of(record->timestamp),
                          call.stack};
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
        emit_memory(&where, ARENA_ACTION_FREE, (int64_t)record->address, CELL_NULL, NULL);
    }
    if (is_local_pool) {
        emit_memory(&where, ARENA_ACTION_CAPACITY, CELL_NULL,
                    (int64_t)record->memoryPoolConfig.pool.size, NULL);
    }
    if (!frees) {
        emit_memory(&where, ARENA_ACTION_ALLOC, (int64_t)record->address, (int64_t)record->bytes,
                    record->name);
    }
}

void decode_pool(const CUpti_ActivityMemoryPool2 *record) {
    if (record->memoryPoolType != CUPTI_ACTIVITY_MEMORY_POOL_TYPE_LOCAL) {
        return;
    }
    memory_place where = {LOCAL_POOL,
                          (int32_t)record->deviceId,
                          record->address,
                          CELL_NULL,
                          CELL_NULL,
                          time_of(record->timestamp),
                          0};
    bool ends =
        record->memoryPoolOperationType == CUPTI_ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED;
    if (ends) {
        emit_memory(&where, ARENA_ACTION_DESTROY, CELL_NULL, CELL_NULL, NULL);
    }
    emit_memory(&where, ARENA_ACTION_CAPACITY, CELL_NULL, ends ? 0 : (int64_t)record->size, NULL);
}
