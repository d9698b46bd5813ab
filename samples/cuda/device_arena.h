/* A first-fit allocator over one cudaMalloc, which compacts itself with device copies when no hole
 * is large enough. Blocks move, so callers hold a device_block and read its address afresh. All
 * work on the blocks must be on the arena's stream, whose order is what makes reuse and moves safe.
 */
#ifndef DEVICE_ARENA_H
#define DEVICE_ARENA_H

#include <cuda_runtime_api.h>
#include <warplog.h>

typedef struct device_block {
    struct device_block *next; /* by address */
    char *address;
    size_t bytes;
} device_block;

typedef struct {
    char *memory;
    size_t capacity, used;
    cudaStream_t stream;
    device_block *first;
    warplog_arena log;
    long cycles;
    size_t bytes_moved;
} device_arena;

void device_arena_create(device_arena *arena, const char *name, size_t bytes, cudaStream_t stream);
void device_arena_destroy(device_arena *arena);
/* Fails only when fewer bytes than that are free. The lowest block, at `memory`, never moves. */
bool device_arena_allocate(device_arena *arena, device_block *block, size_t bytes,
                           warplog_name tag);
void device_arena_free(device_arena *arena, device_block *block);

#endif
