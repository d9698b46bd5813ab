#include "device_arena.h"

#include "check.h"

#include <warplog_cuda.h>

enum {
    ALIGNMENT = 256
};

void device_arena_create(device_arena *arena, const char *name, size_t bytes, cudaStream_t stream) {
    int device = 0;
    void *memory = NULL;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaMalloc(&memory, bytes));
    *arena = (device_arena){.memory = memory, .capacity = bytes, .stream = stream};
    arena->log = warplog_arena_create(name, device);
    warplog_arena_reserve(arena->log, (uintptr_t)memory, bytes);
}

/* The warplog arena is left as it is, so that reports show its capacity and anything that leaked.
 */
void device_arena_destroy(device_arena *arena) {
    CHECK(cudaFree(arena->memory));
}

/* The two sides of a copy must not overlap, so a block moves in steps of at most the distance. */
static void move_down(device_arena *arena, device_block *block, char *to) {
    size_t distance = (size_t)(block->address - to);
    for (size_t done = 0; done < block->bytes; done += distance) {
        size_t step = block->bytes - done < distance ? block->bytes - done : distance;
        CHECK(cudaMemcpyAsync(to + done, block->address + done, step, cudaMemcpyDeviceToDevice,
                              arena->stream));
    }
    warplog_defrag_move(arena->log, (uintptr_t)block->address, (uintptr_t)to);
    block->address = to;
    arena->bytes_moved += block->bytes;
}

static void compact(device_arena *arena) {
    warplog_defrag_begin(arena->log, warplog_intern("slide down"));
    char *end = arena->memory;
    for (device_block *block = arena->first; block != NULL; block = block->next) {
        if (block->address != end) {
            move_down(arena, block, end);
        }
        end += block->bytes;
    }
    /* Waited for only so that the cycle's time includes its copies. */
    cudaError_t status = warplog_cuda_stream_synchronize(arena->stream);
    warplog_defrag_end(arena->log, status == cudaSuccess);
    check_status(status, "compaction");
    arena->cycles++;
}

static bool place_in_first_hole(device_arena *arena, device_block *block) {
    char *hole = arena->memory;
    device_block **link = &arena->first;
    while (*link != NULL && (size_t)((*link)->address - hole) < block->bytes) {
        hole = (*link)->address + (*link)->bytes;
        link = &(*link)->next;
    }
    if ((size_t)(arena->memory + arena->capacity - hole) < block->bytes) {
        return false;
    }
    block->address = hole;
    block->next = *link;
    *link = block;
    return true;
}

bool device_arena_allocate(device_arena *arena, device_block *block, size_t bytes,
                           warplog_name tag) {
    block->bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (block->bytes > arena->capacity - arena->used) {
        warplog_arena_fail(arena->log, block->bytes, tag);
        return false;
    }
    while (!place_in_first_hole(arena, block)) {
        compact(arena);
    }
    arena->used += block->bytes;
    warplog_arena_alloc_detailed(arena->log, (uintptr_t)block->address, block->bytes, tag, bytes,
                                 WARPLOG_UNKNOWN);
    return true;
}

void device_arena_free(device_arena *arena, device_block *block) {
    device_block **link = &arena->first;
    while (*link != block) {
        link = &(*link)->next;
    }
    *link = block->next;
    arena->used -= block->bytes;
    warplog_arena_free(arena->log, (uintptr_t)block->address);
    block->address = NULL;
}
