/* Turns activity records into rows. CUPTI's structs only grow at their end, so each is read as its
 * version in CUDA 12.4. */
#include "recorder/cuda/capture.h"

#include "store/copy_names.h"

static int64_t id_or_null(uint64_t id) {
    return id != 0 ? (int64_t)id : CELL_NULL;
}

/* What kernels, copies and memsets have in common, under the same names. */
#define FILL_WORK(row, record)                                                                     \
    (clock_interval((record)->start, (record)->end, &(row).start_ns, &(row).duration_ns),          \
     (row).correlation = full_correlation((record)->correlationId),                                \
     (row).graph = id_or_null((record)->graphId))

#define EMIT_WORK(table, row, record)                                                              \
    emit_gpu_row((table), &(row), sizeof(row), (int)(record)->deviceId,                            \
                 stream_or_null((record)->streamId), CELL_NULL)

static void decode_kernel(const CUpti_ActivityKernel9 *record) {
    spooled_kernel kernel = {
        /* By content, since a module that is unloaded leaves its addresses to other names. */
        .row = {.name = intern_as(record->name ? record->name : "(unnamed)", NAME_SYMBOL),
                .node = id_or_null(record->graphNodeId)},
        .shape = {0, record->gridX, record->gridY, record->gridZ, record->blockX, record->blockY,
                  record->blockZ, record->registersPerThread,
                  (int64_t)record->staticSharedMemory + record->dynamicSharedMemory},
    };
    FILL_WORK(kernel.row, record);
    EMIT_WORK(TABLE_KERNEL_ROWS, kernel, record);
}

static int64_t is_pageable(unsigned source, unsigned destination) {
    if (source == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
        destination == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) {
        return 1;
    }
    return source == CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN ||
                   destination == CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN
               ? CELL_NULL
               : 0;
}

#define DECODE_COPY(record, text, has_pageable_side)                                               \
    do {                                                                                           \
        copy_row copy = {.name = warplog_intern(text),                                             \
                         .bytes = (int64_t)(record)->bytes,                                        \
                         .pageable = (has_pageable_side),                                          \
                         .node = id_or_null((record)->graphNodeId)};                               \
        FILL_WORK(copy, record);                                                                   \
        EMIT_WORK(TABLE_COPY_ROWS, copy, record);                                                  \
    } while (0)

static void decode_copy(const CUpti_ActivityMemcpy5 *record) {
    DECODE_COPY(record, copy_name(record->copyKind), is_pageable(record->srcKind, record->dstKind));
}

static void decode_peer_copy(const CUpti_ActivityMemcpyPtoP4 *record) {
    DECODE_COPY(record, copy_name(record->copyKind), 0);
}

static void decode_memset(const CUpti_ActivityMemset4 *record) {
    DECODE_COPY(record, MEMSET_NAME, 0);
}

static void decode_graph(const CUpti_ActivityGraphTrace2 *record) {
    graph_row launch = GRAPH_ROW_EMPTY;
    launch.source = GRAPH_SOURCE_WHOLE;
    FILL_WORK(launch, record);
    EMIT_WORK(TABLE_GRAPH_ROWS, launch, record);
}

static void decode_call(CUpti_CallbackDomain domain, const CUpti_ActivityAPI *record) {
    if (call_role_of(domain, record->cbid) == CALL_IGNORED ||
        record->threadId == capture.flusher.id || record->threadId == capture.sampler.id) {
        return;
    }
    call_row call = {.name = call_name(domain, record->cbid),
                     .correlation = full_correlation(record->correlationId)};
    clock_interval(record->start, record->end, &call.start_ns, &call.duration_ns);
    emit_gpu_row(TABLE_CALL_ROWS, &call, sizeof call, WARPLOG_HOST, CELL_NULL,
                 id_or_null(record->threadId));
}

static void decode_stream(const CUpti_ActivityStream *record) {
    int device = device_of_context(record->contextId);
    stream_row stream = {
        .stream = record->streamId,
        .device = device_or_null(device),
        .priority = (int32_t)record->priority,
        .non_blocking = (record->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK) ==
                        CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING,
    };
    emit_gpu_row(TABLE_STREAM_ROWS, &stream, sizeof stream, device, CELL_NULL, CELL_NULL);
}

void decode_record(const CUpti_Activity *record) {
    const void *whole = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        decode_kernel(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        decode_copy(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        decode_peer_copy(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        decode_memset(whole);
        break;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        decode_graph(whole);
        break;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
        decode_call(CUPTI_CB_DOMAIN_RUNTIME_API, whole);
        break;
    case CUPTI_ACTIVITY_KIND_DRIVER:
        decode_call(CUPTI_CB_DOMAIN_DRIVER_API, whole);
        break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        decode_wait(whole);
        break;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
        decode_event(whole);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        decode_stream(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        decode_memory(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
        decode_pool(whole);
        break;
    default: /* a kind that another tool enabled */
        break;
    }
}

/* CUPTI doesn't say what an undelivered record holds, so only times that can be true are believed.
 */
static bool has_ended(uint64_t start, uint64_t end, int64_t since_ns) {
    return start != CUPTI_TIMESTAMP_UNKNOWN && start <= end && end <= INT64_MAX &&
           clock_to_trace(start) >= 0 && clock_to_trace(end) >= since_ns - MILLISECOND &&
           clock_to_trace(end) <= warplog_now();
}

#define HAS_ENDED(type, first, last)                                                               \
    has_ended(((const type *)whole)->first, ((const type *)whole)->last, since_ns)

bool record_has_ended(const CUpti_Activity *record, int64_t since_ns) {
    const void *whole = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return HAS_ENDED(CUpti_ActivityKernel9, start, end);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return HAS_ENDED(CUpti_ActivityMemcpy5, start, end);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return HAS_ENDED(CUpti_ActivityMemcpyPtoP4, start, end);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return HAS_ENDED(CUpti_ActivityMemset4, start, end);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        return HAS_ENDED(CUpti_ActivityGraphTrace2, start, end);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
        return HAS_ENDED(CUpti_ActivityAPI, start, end);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return HAS_ENDED(CUpti_ActivitySynchronization, start, end);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        return HAS_ENDED(CUpti_ActivityMemory3, timestamp, timestamp);
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
        return HAS_ENDED(CUpti_ActivityMemoryPool2, timestamp, timestamp);
    default:
        return false;
    }
}
