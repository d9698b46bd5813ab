/* Collections of values, in no order, that grow side by side and are freed together. Large ones are
 * kept narrow (narrow.h), and lie in huge pages: faults for small pages would take longer than all
 * the arithmetic. All zero is empty, for both types. */
#ifndef WARPLOG_ANALYZER_OPERATORS_PILE_H
#define WARPLOG_ANALYZER_OPERATORS_PILE_H

#include "analyzer/operators/relation.h"

typedef struct {
    ARRAY(void *) slabs;
    char *room;
    size_t room_bytes;
    size_t bytes; /* that its piles have taken */
} pile_store;

typedef struct pile_block pile_block;

typedef struct {
    pile_block *first, *last;
    cell *at, *end; /* the room in the last */
} pile;

bool pile_grow(pile *values, pile_store *owner);

/* False when out of memory. */
static inline bool pile_add(pile *values, pile_store *owner, cell value) {
    enum {
        CELLS_AHEAD = 16
    };
    if (values->at == values->end && !pile_grow(values, owner)) {
        return false;
    }
    if (values->end - values->at > CELLS_AHEAD) {
        /* The processor follows far fewer streams of writes than there are piles. */
        __builtin_prefetch(values->at + CELLS_AHEAD, 1);
    }
    *values->at++ = value;
    return true;
}

/* Returns the end of what it wrote. */
cell *pile_copy(const pile *values, cell *to);
void pile_store_free(pile_store *owner);

#endif
