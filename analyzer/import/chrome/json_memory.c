#include "analyzer/import/chrome/json_memory.h"

#include "base/array.h"

/* The slot of a block, or a vacant one for NULL. */
static void **find_slot(json_memory *memory, const void *block) {
    for (size_t i = 0; i < COUNT_OF(memory->blocks); i++) {
        if (memory->blocks[i] == block) {
            return &memory->blocks[i];
        }
    }
    longjmp(memory->on_failure, 1);
}

static void *resize(void *context, void *block, size_t size) {
    json_memory *memory = context;
    void **slot = find_slot(memory, block);
    void *moved = realloc(block, size);
    if (moved == NULL) {
        longjmp(memory->on_failure, 1);
    }
    return *slot = moved;
}

static void *allocate(void *context, size_t size) {
    return resize(context, NULL, size);
}

static void release(void *context, void *block) {
    *find_slot(context, block) = NULL;
    free(block);
}

yajl_alloc_funcs json_memory_functions(json_memory *memory) {
    return (yajl_alloc_funcs){allocate, resize, release, memory};
}

void json_memory_free_all(json_memory *memory) {
    for (size_t i = 0; i < COUNT_OF(memory->blocks); i++) {
        free(memory->blocks[i]);
        memory->blocks[i] = NULL;
    }
}
