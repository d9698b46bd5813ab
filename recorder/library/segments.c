#include "recorder/library/segments.h"

#include "recorder/library/arenas.h"
#include "recorder/library/library.h"

enum {
    BUCKET_BITS = 16
};

/* Links are an index plus one. A segment is in its bucket's chain and in its arena's list. */
typedef struct {
    uint64_t address, bytes;
    warplog_arena arena;
    uint32_t next_in_bucket, next, previous;
} segment;

static region pool;
static uint32_t pool_count, first_unused;
static uint32_t buckets[1 << BUCKET_BITS];

static segment *segment_at(uint32_t link) {
    return (segment *)pool.bytes + (link - 1);
}

/* The link to this segment, which is 0 if there is none. */
static uint32_t *find_link(warplog_arena arena, uint64_t address) {
    uint32_t *link = &buckets[(address + arena) * 0x9E3779B97F4A7C15U >> (64 - BUCKET_BITS)];
    while (*link && (segment_at(*link)->address != address || segment_at(*link)->arena != arena)) {
        link = &segment_at(*link)->next_in_bucket;
    }
    return link;
}

void segments_remember(warplog_arena arena, uint64_t address, uint64_t bytes) {
    if (!region_reserve(&pool, ((size_t)pool_count + 1) * sizeof(segment))) {
        return;
    }
    uint32_t *link = find_link(arena, address);
    if (*link == 0) {
        uint32_t *first = &find_arena(arena)->first_segment;
        *link = first_unused ? first_unused : ++pool_count;
        first_unused = segment_at(*link)->next;
        *segment_at(*link) = (segment){.address = address, .arena = arena, .next = *first};
        if (*first != 0) {
            segment_at(*first)->previous = *link;
        }
        *first = *link;
    }
    segment_at(*link)->bytes = bytes;
}

void segments_forget(warplog_arena arena, uint64_t address) {
    uint32_t *link = find_link(arena, address);
    uint32_t found = *link;
    if (found == 0) {
        return;
    }
    segment *gone = segment_at(found);
    *link = gone->next_in_bucket;
    if (gone->next != 0) {
        segment_at(gone->next)->previous = gone->previous;
    }
    *(gone->previous ? &segment_at(gone->previous)->next : &find_arena(arena)->first_segment) =
        gone->next;
    gone->next = first_unused;
    first_unused = found;
}

void segments_forget_all(warplog_arena arena) {
    const uint32_t *first = &find_arena(arena)->first_segment;
    while (*first != 0) {
        segments_forget(arena, segment_at(*first)->address);
    }
}

void segments_emit_all(warplog_arena arena) {
    for (uint32_t link = find_arena(arena)->first_segment; link; link = segment_at(link)->next) {
        const segment *held = segment_at(link);
        emit_arena_event(arena, ARENA_ACTION_RESERVE, ARENA_BYTES,
                         (arena_event){.address = held->address, .bytes = held->bytes});
    }
}
