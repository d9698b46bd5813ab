/* Segments and their free regions. A free region is never stored: it is the room between two
 * blocks, cut to a segment. Each segment only counts how many it has of each size. */
#include "analyzer/replay/parts.h"

static bool count_hole(arena_state *arena, arena_segment *segment, span hole, int change) {
    uint64_t size = span_bytes(span_within(hole, (span){segment->start, segment->end}));
    if (size == 0) {
        return true;
    }
    /* Unsigned, since a hole and its parts are briefly counted together. */
    segment->free_bytes = (int64_t)((uint64_t)segment->free_bytes + (uint64_t)change * size);
    arena->free_bytes = (int64_t)((uint64_t)arena->free_bytes + (uint64_t)change * size);
    return ordered_count(&segment->holes, size, change);
}

static void update_largest(arena_state *arena, arena_segment *segment) {
    const ordered_entry *last = ordered_last(&segment->holes);
    int64_t largest = last ? (int64_t)last->key : 0;
    arena->contiguous_bytes += largest - segment->largest_free;
    segment->largest_free = largest;
}

bool segments_occupy(arena_state *arena, span gap, span block, int change) {
    ordered_cursor cursor;
    for (ordered_entry *entry = first_span_from(&arena->segments, block.start, &cursor);
         entry != NULL && entry->key < block.end; entry = ordered_next(&cursor)) {
        arena_segment *segment = entry->item;
        if (!count_hole(arena, segment, (span){gap.start, block.start}, change) ||
            !count_hole(arena, segment, (span){block.end, gap.end}, change) ||
            !count_hole(arena, segment, gap, -change)) {
            return false;
        }
        update_largest(arena, segment);
    }
    return true;
}

bool segments_cover(const arena_state *arena, span range) {
    ordered_cursor cursor;
    for (ordered_entry *entry = first_span_from(&arena->segments, range.start, &cursor);
         entry != NULL && entry->key <= range.start; entry = ordered_next(&cursor)) {
        if (entry->value >= range.end) {
            return true;
        }
        range.start = entry->value;
    }
    return false;
}

const arena_segment *arena_first_segment(const arena_state *arena, uint64_t address) {
    ordered_cursor cursor;
    const ordered_entry *entry = first_span_from(&arena->segments, address, &cursor);
    return entry ? entry->item : NULL;
}

bool arena_walk_holes(const arena_state *arena, uint64_t start, uint64_t end,
                      arena_hole_visitor *visit, void *context) {
    ordered_cursor cursor;
    for (ordered_entry *block = first_span_from(&arena->placed, start, &cursor);
         block != NULL && block->key < end; block = ordered_next(&cursor)) {
        if (block->key > start && !visit(context, start, block->key)) {
            return false;
        }
        start = block->value;
    }
    return start >= end || visit(context, start, end);
}

typedef struct {
    arena_state *arena;
    arena_segment *segment;
    int change;
} hole_count;

static bool count_visited_hole(void *context, uint64_t start, uint64_t end) {
    hole_count *count = context;
    return count_hole(count->arena, count->segment, (span){start, end}, count->change);
}

/* Where the free region that ends at or runs through `address` begins. */
static uint64_t hole_start(const arena_state *arena, const arena_segment *segment,
                           uint64_t address) {
    ordered_cursor cursor;
    ordered_seek(&arena->placed, address, &cursor);
    const ordered_entry *before = ordered_before(&cursor);
    return before ? higher(segment->start, lower(before->value, address)) : segment->start;
}

/* Counts anew only the free regions from the lower of the two ends on. */
static bool set_end(arena_state *arena, ordered_entry *entry, uint64_t end) {
    arena_segment *segment = entry->item;
    uint64_t old_end = segment->end;
    arena->capacity += (int64_t)(end - old_end);
    entry->value = end;
    if (!arena->tracks_holes) {
        segment->end = end;
        return true;
    }
    uint64_t start = hole_start(arena, segment, lower(old_end, end));
    hole_count count = {arena, segment, -1};
    bool counted = arena_walk_holes(arena, start, old_end, count_visited_hole, &count);
    segment->end = end;
    count.change = 1;
    counted = counted && arena_walk_holes(arena, start, end, count_visited_hole, &count);
    update_largest(arena, segment);
    return counted;
}

static void free_segment(arena_state *arena, arena_segment *segment) {
    arena->capacity -= (int64_t)(segment->end - segment->start);
    arena->free_bytes -= segment->free_bytes;
    arena->contiguous_bytes -= segment->largest_free;
    arena->segment_count--;
    ordered_free(&segment->holes);
    free(segment);
}

static bool announce(const arena_state *arena, uint64_t old_end, uint64_t end) {
    const arena_options *options = arena->options;
    span changed = {lower(old_end, end), higher(old_end, end)};
    return !options->segment_changed ||
           options->segment_changed(options->context, arena, changed, end > old_end ? 1 : -1);
}

static bool remove_segment(arena_state *arena, uint64_t start) {
    ordered_cursor cursor;
    const ordered_entry *entry = ordered_seek(&arena->segments, start, &cursor);
    uint64_t old_end = entry->value;
    free_segment(arena, entry->item);
    ordered_remove(&arena->segments, &cursor);
    return announce(arena, old_end, start);
}

/* The newer word holds: the release of what is in the way is taken to be missing. */
static bool make_way(arena_state *arena, span range) {
    ordered_cursor cursor;
    for (const ordered_entry *entry;
         (entry = first_span_from(&arena->segments, range.start, &cursor)) != NULL &&
         entry->key < range.end;) {
        note_problem(arena, ARENA_SEGMENT_OVERLAP);
        if (!remove_segment(arena, entry->key)) {
            return false;
        }
    }
    return true;
}

bool segments_reserve(arena_state *arena, span range) {
    if (range.start == range.end) {
        return true;
    }
    arena_segment *segment = make_way(arena, range) ? malloc(sizeof *segment) : NULL;
    if (segment == NULL) {
        return false;
    }
    *segment = (arena_segment){.start = range.start, .end = range.start};
    ordered_entry entry = {.key = range.start, .item = segment};
    arena->segment_count++;
    ordered_cursor cursor;
    ordered_seek(&arena->segments, range.start, &cursor);
    if (!set_end(arena, &entry, range.end) || !ordered_insert(&arena->segments, &cursor, entry)) {
        free_segment(arena, segment);
        return false;
    }
    return announce(arena, range.start, range.end);
}

bool segments_resize(arena_state *arena, span range) {
    ordered_cursor cursor;
    const ordered_entry *entry = ordered_seek(&arena->segments, range.start, &cursor);
    if (entry == NULL) {
        return segments_reserve(arena, range); /* an empty segment is not kept */
    }
    uint64_t old_end = entry->value;
    if (!(range.end > old_end ? make_way(arena, (span){old_end, range.end})
                              : array_push(&arena->released, (span){range.end, old_end}))) {
        return false;
    }
    if (range.start == range.end) {
        return remove_segment(arena, range.start);
    }
    return set_end(arena, ordered_seek(&arena->segments, range.start, &cursor), range.end) &&
           announce(arena, old_end, range.end);
}

bool segments_release(arena_state *arena, uint64_t start) {
    ordered_cursor cursor;
    if (ordered_seek(&arena->segments, start, &cursor) == NULL) {
        return note_unknown(arena, ARENA_UNKNOWN_SEGMENT);
    }
    return segments_resize(arena, (span){start, start});
}

static bool strands_a_block(const arena_state *arena, span range) {
    ordered_cursor cursor;
    for (const ordered_entry *block = first_span_from(&arena->placed, range.start, &cursor);
         block != NULL && block->key < range.end; block = ordered_next(&cursor)) {
        if (!segments_cover(arena, (span){block->key, block->value})) {
            return true;
        }
    }
    return false;
}

void segments_settle(arena_state *arena) {
    while (arena->released.count > 0) {
        span range = arena->released.items[--arena->released.count];
        if (range.start < range.end && !segments_cover(arena, range) &&
            strands_a_block(arena, range)) {
            note_problem(arena, ARENA_RELEASED_IN_USE);
        }
    }
}

bool segments_release_all(arena_state *arena) {
    for (const ordered_entry *last; (last = ordered_last(&arena->segments)) != NULL;) {
        if (!remove_segment(arena, last->key)) {
            return false;
        }
    }
    return true;
}

void segments_clear(arena_state *arena) {
    ordered_cursor cursor;
    ordered_seek(&arena->segments, 0, &cursor);
    for (const ordered_entry *entry; (entry = ordered_next(&cursor));) {
        free_segment(arena, entry->item);
    }
    ordered_free(&arena->segments);
}
