/* What memory.c and memory_calls.c share. */
#ifndef WARPLOG_RECORDER_CUDA_MEMORY_H
#define WARPLOG_RECORDER_CUDA_MEMORY_H

#include "recorder/cuda/capture.h"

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
    warplog_name stack;
} memory_place;

/* Needs the lock. `tag` may be NULL. */
void emit_memory(const memory_place *where, int64_t action, int64_t address, int64_t bytes,
                 const char *tag);

#endif
