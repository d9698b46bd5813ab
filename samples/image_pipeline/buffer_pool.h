/* An allocator of equal-sized buffers that reports to a warplog arena. Any thread may use it. */
#ifndef BUFFER_POOL_H
#define BUFFER_POOL_H

#include <pthread.h>
#include <warplog.h>

typedef struct {
    pthread_mutex_t lock;
    warplog_arena arena;
    size_t buffer_bytes;
    char *memory;
    void *first_free; /* each free buffer starts with a pointer to the next */
} buffer_pool;

bool buffer_pool_create(buffer_pool *pool, const char *name, size_t buffer_bytes, int count);
void buffer_pool_destroy(buffer_pool *pool);
/* NULL when all are in use. */
void *buffer_pool_take(buffer_pool *pool, warplog_name tag);
void buffer_pool_return(buffer_pool *pool, void *buffer);

#endif
