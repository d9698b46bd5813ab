/* The least that would have to move for a request to fit. */
#include "analyzer/memory/memory.h"

static int64_t bytes_of(const ordered_entry *entry) {
    return (int64_t)(entry->value - entry->key);
}

/* A stretch can slide down to the segment's start or a block's end without meeting more blocks, so
 * only those places are tried. */
static void search_segment(const arena_state *arena, span segment, uint64_t bytes, stretch *best) {
    ordered_cursor leaving, entering;
    const ordered_entry *first = arena_first_block(arena, segment.start, &leaving);
    const ordered_entry *next = arena_first_block(arena, segment.start, &entering);
    stretch tried = {.exists = true, .address = segment.start};
    while (span_bytes((span){tried.address, segment.end}) >= bytes) {
        for (; next != NULL && next->key < tried.address + bytes; next = ordered_next(&entering)) {
            tried.blocks++;
            tried.bytes = add_clamped(tried.bytes, bytes_of(next));
        }
        if (!best->exists || tried.blocks < best->blocks ||
            (tried.blocks == best->blocks && tried.bytes < best->bytes)) {
            *best = tried;
        }
        if (tried.blocks == 0 || first == NULL) {
            return;
        }
        tried.address = first->value;
        tried.blocks--;
        tried.bytes -= bytes_of(first);
        first = ordered_next(&leaving);
    }
}

static bool uncount_hole(void *holes, uint64_t start, uint64_t end) {
    return ordered_count(holes, end - start, -1);
}

/* The sizes of the holes once `cleared` is set aside, and of the blocks that were in it. */
static bool count_sizes(const arena_state *arena, span cleared, ordered_map *holes,
                        ordered_map *blocks) {
    ordered_cursor cursor;
    bool done = true;
    for (const arena_segment *segment = arena_first_segment(arena, 0); done && segment;
         segment = arena_first_segment(arena, segment->end)) {
        ordered_seek(&segment->holes, 0, &cursor);
        for (const ordered_entry *size; done && (size = ordered_next(&cursor)) != NULL;) {
            done = ordered_count(holes, size->key, (int64_t)size->value);
        }
    }
    const ordered_entry *entry = arena_first_block(arena, cleared.start, &cursor);
    for (; done && entry != NULL && entry->key < cleared.end; entry = ordered_next(&cursor)) {
        done = ordered_count(blocks, (uint64_t)bytes_of(entry), 1);
    }
    /* The stretch begins at a block's end or the segment's start, so it cuts no hole there. */
    uint64_t end =
        lower(entry ? entry->key : UINT64_MAX, arena_first_segment(arena, cleared.start)->end);
    return done && arena_walk_holes(arena, cleared.start, end, uncount_hole, holes) &&
           ordered_count(holes, end - cleared.end, 1);
}

/* Best fit, largest block first. */
static bool try_moving(const arena_state *arena, span cleared, stretch *found) {
    ordered_map holes = {0};
    ordered_map blocks = {0};
    bool done = count_sizes(arena, cleared, &holes, &blocks);
    found->fits_elsewhere = true;
    for (const ordered_entry *largest;
         done && found->fits_elsewhere && (largest = ordered_last(&blocks));) {
        uint64_t bytes = largest->key;
        ordered_cursor cursor;
        ordered_seek(&holes, bytes, &cursor);
        const ordered_entry *hole = ordered_next(&cursor);
        uint64_t room = hole ? hole->key : 0;
        found->fits_elsewhere = hole != NULL;
        done =
            hole == NULL || (ordered_count(&blocks, bytes, -1) && ordered_count(&holes, room, -1) &&
                             ordered_count(&holes, room - bytes, 1));
    }
    ordered_free(&holes);
    ordered_free(&blocks);
    return done;
}

bool memory_cheapest_stretch(const arena_state *arena, uint64_t bytes, stretch *found) {
    *found = (stretch){0};
    for (const arena_segment *segment = arena_first_segment(arena, 0);
         segment && arena->tracks_holes; segment = arena_first_segment(arena, segment->end)) {
        search_segment(arena, (span){segment->start, segment->end}, bytes, found);
    }
    return !found->exists ||
           try_moving(arena, (span){found->address, found->address + bytes}, found);
}
