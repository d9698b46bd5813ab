/* Records every malloc and free of the process, from inside them. */
#include "tests/recorder/programs/scenario.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <warplog.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);

/* Not recursive, so the program would hang if the library called malloc. */
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static warplog_arena heap;
static long allocations;

__attribute__((visibility("default"))) void *malloc(size_t size) {
    pthread_mutex_lock(&heap_lock);
    heap = heap ? heap : warplog_arena_create("heap", WARPLOG_HOST);
    void *block = __libc_malloc(size);
    warplog_arena_alloc(heap, (uintptr_t)block, size, warplog_intern("malloc"));
    allocations += size == 4321;
    pthread_mutex_unlock(&heap_lock);
    return block;
}

static void churn(int number) {
    (void)number;
    for (int i = 0; i < 10000; i++) {
        void *volatile block = malloc(4321);
        pthread_mutex_lock(&heap_lock);
        warplog_arena_free(heap, (uintptr_t)block);
        __libc_free(block);
        pthread_mutex_unlock(&heap_lock);
    }
}

static void threads(void) {
    on_threads(3, churn);
    printf("%ld", allocations);
}

const scenario scenarios[] = {SCENARIO(threads), {0}};
