/* The least that would have to move for a request to fit. */
#include "analyzer/memory/memory.h"
#include "analyzer/memory/span_set.h"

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
            tried.bytes = saturating_sum(tried.bytes, bytes_of(next));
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

static bool add_hole(void *holes, uint64_t start, uint64_t end) {
    return span_set_add(holes, (span){start, end}, (span){start, end});
}

static int larger_first(const void *one, const void *other) {
    return (*(const int64_t *)one < *(const int64_t *)other) -
           (*(const int64_t *)one > *(const int64_t *)other);
}

/* Best fit, largest first, into what is free once the stretch's blocks are lifted out. */
static bool try_moving(const arena_state *arena, span cleared, stretch *found) {
    span_set holes = {.keeps_sizes = true};
    number_list sizes = {0};
    bool done = true;
    for (const arena_segment *segment = arena_first_segment(arena, 0); done && segment;
         segment = arena_first_segment(arena, segment->end)) {
        done = arena_walk_holes(arena, segment->start, segment->end, add_hole, &holes);
    }
    const arena_segment *home = arena_first_segment(arena, cleared.start);
    span bounds = {home->start, home->end};
    ordered_cursor cursor;
    for (const ordered_entry *entry = arena_first_block(arena, cleared.start, &cursor);
         done && entry != NULL && entry->key < cleared.end; entry = ordered_next(&cursor)) {
        done = array_push(&sizes, bytes_of(entry)) &&
               span_set_add(&holes, span_within((span){entry->key, entry->value}, bounds), bounds);
    }
    done = done && span_set_remove(&holes, cleared);
    if (sizes.count > 0) {
        qsort(sizes.items, sizes.count, sizeof *sizes.items, larger_first);
    }
    found->fits_elsewhere = true;
    for (size_t index = 0; done && found->fits_elsewhere && index < sizes.count; index++) {
        span hole = span_set_best_fit(&holes, (uint64_t)sizes.items[index]);
        found->fits_elsewhere = span_bytes(hole) > 0;
        done = span_set_remove(&holes, span_of(hole.start, sizes.items[index]));
    }
    array_free(&sizes);
    span_set_free(&holes);
    return done;
}

bool memory_cheapest_stretch(const arena_state *arena, uint64_t bytes, stretch *found) {
    *found = (stretch){0};
    for (const arena_segment *segment = arena_first_segment(arena, 0); segment;
         segment = arena_first_segment(arena, segment->end)) {
        search_segment(arena, (span){segment->start, segment->end}, bytes, found);
    }
    return !found->exists ||
           try_moving(arena, (span){found->address, found->address + bytes}, found);
}
