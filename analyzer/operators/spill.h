/* Where operators keep their rows: in chunks that stay in memory up to a budget, most of
 * them narrowed, and go to one unlinked temporary file past it. Safe on several threads. The first
 * error sticks, so loops need no checks of their own: call spill_check before trusting a result. */
#ifndef WARPLOG_ANALYZER_OPERATORS_SPILL_H
#define WARPLOG_ANALYZER_OPERATORS_SPILL_H

#include "base/failure.h"
#include "schema/tables.h"

#include <stddef.h>

enum {
    CHUNK_BYTES = 32768
};

typedef struct {
    void *memory;   /* NULL when it is in the file */
    uint32_t bytes; /* of its cells */
    uint32_t first_page;
    uint16_t narrow_bytes; /* 0 where `memory` holds the cells as they are */
    uint16_t width;
} chunk;

typedef struct spill spill;

/* `budget` is the memory for all operators together, of which chunks take half. */
spill *spill_create(size_t budget);
void spill_destroy(spill *pool);
void spill_divide(spill *pool, size_t sharers);
size_t spill_budget(const spill *pool);

bool spill_check(spill *pool, failure *error);
/* Records that memory ran out. Returns false. */
bool spill_fail_memory(spill *pool);

/* Takes over `cells`, which came from malloc. */
chunk spill_keep(spill *pool, cell *cells, size_t bytes, size_t width);
/* Returns the chunk's cells, in `*buffer` (allocated on demand) if they were narrowed. */
cell *spill_fetch(spill *pool, const chunk *kept, cell **buffer);
/* Leaves the chunk empty; releasing it again does nothing. */
void spill_release(spill *pool, chunk *kept);

#endif
