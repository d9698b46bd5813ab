#include "recorder/library/library.h"

#include <sys/mman.h>

enum {
    SMALLEST_REGION = 64 * 1024,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

bool region_reserve(region *memory, size_t size) {
    if (size <= memory->size) {
        return true;
    }
    size_t grown = memory->size ? memory->size : SMALLEST_REGION;
    while (grown < size) {
        grown *= 2;
    }
    void *bytes = mmap(NULL, grown, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        return false;
    }
    if (memory->bytes != NULL) {
        memcpy(bytes, memory->bytes, memory->size);
    }
    region_free(memory);
    *memory = (region){bytes, grown};
    return true;
}

void region_free(region *memory) {
    if (memory->bytes != NULL) {
        munmap(memory->bytes, memory->size);
    }
    *memory = (region){0};
}

void mapping_retire(void *address, size_t size) {
    /* A failed move leaves the file mapped, where a failed MAP_FIXED might leave a hole. */
    void *fresh = mmap(NULL, size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    if (fresh != MAP_FAILED &&
        mremap(fresh, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED) {
        munmap(fresh, size);
    }
}
