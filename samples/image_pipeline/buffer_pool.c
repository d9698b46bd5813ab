#include "buffer_pool.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64
};

static void push_free(buffer_pool *pool, void *buffer) {
    *(void **)buffer = pool->first_free;
    pool->first_free = buffer;
}

bool buffer_pool_create(buffer_pool *pool, const char *name, size_t buffer_bytes, int count) {
    *pool = (buffer_pool){.lock = PTHREAD_MUTEX_INITIALIZER};
    pool->buffer_bytes = (buffer_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t bytes = pool->buffer_bytes * (size_t)count;
    pool->memory = aligned_alloc(ALIGNMENT, bytes);
    if (pool->memory == NULL) {
        return false;
    }
    for (size_t end = bytes; end > 0; end -= pool->buffer_bytes) {
        push_free(pool, pool->memory + end - pool->buffer_bytes);
    }
    /* Paged: any hole fits any request, so fragmentation means nothing here. */
    pool->arena = warplog_arena_create_with_layout(name, WARPLOG_HOST, WARPLOG_PAGED);
    warplog_arena_reserve(pool->arena, (uintptr_t)pool->memory, bytes);
    return true;
}

/* The arena is left as it is, so that reports show its capacity and anything that leaked. */
void buffer_pool_destroy(buffer_pool *pool) {
    free(pool->memory);
}

/* Events are recorded under the lock, so that the trace has them in the allocator's order. */
void *buffer_pool_take(buffer_pool *pool, warplog_name tag) {
    pthread_mutex_lock(&pool->lock);
    void *buffer = pool->first_free;
    if (buffer != NULL) {
        pool->first_free = *(void **)buffer;
        warplog_arena_alloc(pool->arena, (uintptr_t)buffer, pool->buffer_bytes, tag);
    } else {
        warplog_arena_fail(pool->arena, pool->buffer_bytes, tag);
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

void buffer_pool_return(buffer_pool *pool, void *buffer) {
    pthread_mutex_lock(&pool->lock);
    push_free(pool, buffer);
    warplog_arena_free(pool->arena, (uintptr_t)buffer);
    pthread_mutex_unlock(&pool->lock);
}
