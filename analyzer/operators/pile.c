#include "analyzer/operators/pile.h"

#include "analyzer/operators/narrow.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    FIRST_CELLS = 6,
    MOST_CELLS = FIRST_CELLS << 6,
    SMALL_SLAB_BYTES = 1 << 16,
    SMALL_SLABS = 16,
    HUGE_PAGE_BYTES = 1 << 21
};

struct pile_block {
    pile_block *next;
    uint32_t capacity;
    bool is_narrow; /* then it is full, and `cells` holds their narrow form */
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

/* Room for a block with that many bytes of cells, which stays free until it is taken. */
static pile_block *find_room(pile_store *owner, size_t bytes) {
    return sizeof(pile_block) + bytes <= owner->room_bytes || add_slab(owner)
               ? (pile_block *)(void *)owner->room
               : NULL;
}

static void take_room(pile_store *owner, size_t bytes) {
    bytes = sizeof(pile_block) + roundup(bytes, sizeof(cell));
    owner->room += bytes;
    owner->room_bytes -= bytes;
    owner->bytes += bytes;
}

/* Empties the last block into a narrow one at the front. */
static bool narrow_last(pile *values, pile_store *owner) {
    pile_block *block = find_room(owner, MOST_CELLS * sizeof(cell) + NARROW_SLACK);
    if (block == NULL) {
        return false;
    }
    *block = (pile_block){values->first, MOST_CELLS, .is_narrow = true};
    take_room(owner,
              narrow_rows(values->last->cells, MOST_CELLS, 1, (unsigned char *)block->cells));
    values->first = block;
    values->at = values->last->cells;
    return true;
}

bool pile_grow(pile *values, pile_store *owner) {
    uint32_t capacity = values->last ? 2 * values->last->capacity : FIRST_CELLS;
    if (capacity > MOST_CELLS) {
        return narrow_last(values, owner);
    }
    pile_block *block = find_room(owner, capacity * sizeof(cell));
    if (block == NULL) {
        return false;
    }
    *block = (pile_block){.capacity = capacity};
    take_room(owner, capacity * sizeof(cell));
    *(values->last ? &values->last->next : &values->first) = block;
    *values = (pile){values->first, block, block->cells, block->cells + capacity};
    return true;
}

cell *pile_copy(const pile *values, cell *to) {
    for (const pile_block *block = values->first; block != NULL; block = block->next) {
        size_t count = block->next ? block->capacity : (size_t)(values->at - block->cells);
        if (block->is_narrow) {
            widen_rows((const unsigned char *)block->cells, count, 1, to);
        } else {
            memcpy(to, block->cells, count * sizeof(cell));
        }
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
