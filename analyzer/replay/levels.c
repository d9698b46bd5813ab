/* Measures an arena as it stands, and keeps its peaks. */
#include "analyzer/replay/parts.h"

/* A NaN on either side stands for "none". */
static void raise_ratio_to(double *highest, double value) {
    *highest = value > *highest || isnan(*highest) ? value : *highest;
}

int64_t arena_capacity(const arena_state *arena) {
    bool known = arena->figures.had_segments || arena->declared_capacity != CELL_NULL;
    return known ? arena->capacity : CELL_NULL;
}

static bool knows_holes(const arena_state *arena) {
    return arena->tracks_holes && arena->figures.had_segments && arena->addressless.root == NULL;
}

double arena_fragmentation(const arena_state *arena) {
    if (!knows_holes(arena)) {
        return NAN;
    }
    int64_t scattered = arena->free_bytes - arena->contiguous_bytes;
    return scattered == 0 ? 0 : (double)scattered / (double)arena->free_bytes;
}

arena_level arena_measure(const arena_state *arena) {
    arena_level level = {.live_bytes = arena->live_bytes,
                         .live_blocks = arena->live_blocks,
                         .capacity = arena_capacity(arena),
                         .segments = arena->segment_count,
                         .free_bytes = arena->free_bytes,
                         .contiguous_bytes = arena->contiguous_bytes,
                         .fragmentation = arena_fragmentation(arena)};
    if (!knows_holes(arena)) {
        level.free_bytes = level.contiguous_bytes = CELL_NULL;
        level.largest_free = level.releasable_bytes = CELL_NULL;
        return level;
    }
    ordered_cursor cursor;
    ordered_seek(&arena->segments, 0, &cursor);
    for (const ordered_entry *entry; (entry = ordered_next(&cursor));) {
        const arena_segment *segment = entry->item;
        raise_to(&level.largest_free, segment->largest_free);
        if ((uint64_t)segment->free_bytes == segment->end - segment->start) {
            level.releasable_bytes += segment->free_bytes;
        }
    }
    return level;
}

void levels_observe_fragmentation(arena_state *arena) {
    raise_ratio_to(&arena->figures.peak_fragmentation, arena_fragmentation(arena));
}

void levels_observe(arena_state *arena) {
    arena_figures *figures = &arena->figures;
    if (arena->live_bytes > figures->peak_bytes) {
        figures->peak_bytes = arena->live_bytes;
        figures->peak_ns = arena->latest_ns;
    }
    raise_to(&figures->peak_capacity, arena_capacity(arena));
    if (arena->capacity > 0) {
        raise_ratio_to(&figures->peak_utilization,
                       (double)arena->live_bytes / (double)arena->capacity);
    }
    if (!arena->in_cycle) {
        levels_observe_fragmentation(arena);
    }
    if (arena->options->observed) {
        arena->options->observed(arena->options->context, arena);
    }
}

void levels_close_window(arena_state *arena) {
    levels_observe(arena);
    levels_observe_fragmentation(arena);
    arena->figures.end = arena_measure(arena);
}

int64_t levels_contiguous(const arena_state *arena) {
    return knows_holes(arena) ? arena->contiguous_bytes : CELL_NULL;
}
