#include "analyzer/operators/pile.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    FIRST_CELLS = 6,
    MOST_CELLS = 2000,
    SMALL_SLAB_BYTES = 1 << 16,
    SMALL_SLABS = 16,
    HUGE_PAGE_BYTES = 1 << 21
};

struct pile_block {
    pile_block *next;
    size_t capacity;
    cell cells[];
};

static bool add_slab(pile_store *owner) {
    bool is_huge = owner->slabs.count >= SMALL_SLABS;
    size_t bytes = is_huge ? HUGE_PAGE_BYTES : SMALL_SLAB_BYTES;
    void *slab = is_huge ? aligned_alloc(bytes, bytes) : malloc(bytes);
    if (slab == NULL || !array_push(&owner->slabs, slab)) {
        free(slab);
        return false;
    }
    if (is_huge) {
        (void)madvise(slab, bytes, MADV_HUGEPAGE); /* only advice */
    }
    owner->room = slab;
    owner->room_bytes = bytes;
    return true;
}

bool pile_grow(pile *values, pile_store *owner) {
    size_t capacity = values->last ? MIN(2 * values->last->capacity, MOST_CELLS) : FIRST_CELLS;
    size_t bytes = sizeof(pile_block) + capacity * sizeof(cell);
    if (bytes > owner->room_bytes && !add_slab(owner)) {
        return false;
    }
    pile_block *block = (pile_block *)(void *)owner->room;
    owner->room += bytes;
    owner->room_bytes -= bytes;
    *block = (pile_block){.capacity = capacity};
    *(values->last ? &values->last->next : &values->first) = block;
    *values = (pile){values->first, block, block->cells, block->cells + capacity};
    return true;
}

cell *pile_copy(const pile *values, cell *to) {
    for (const pile_block *block = values->first; block != NULL; block = block->next) {
        size_t count = block->next ? block->capacity : (size_t)(values->at - block->cells);
        memcpy(to, block->cells, count * sizeof(cell));
        to += count;
    }
    return to;
}

void pile_store_free(pile_store *owner) {
    for (size_t i = 0; i < owner->slabs.count; i++) {
        free(owner->slabs.items[i]);
    }
    array_free(&owner->slabs);
    *owner = (pile_store){0};
}
