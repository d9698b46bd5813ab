/* Defrag cycles: what each moved, and what it won. */
#include "analyzer/replay/parts.h"

#include "analyzer/operators/relation.h"

bool cycles_end(arena_state *arena, const arena_row *end) {
    if (!arena->in_cycle) {
        return end == NULL || note_unknown(arena, ARENA_OUTSIDE_CYCLE);
    }
    arena->in_cycle = false;
    arena_cycle *cycle = &arena->cycle;
    cycle->succeeded = end != NULL && end->detail == 1;
    if (end != NULL && end->start_ns != CELL_NULL && cycle->start_ns != CELL_NULL &&
        !__builtin_sub_overflow(end->start_ns, cycle->start_ns, &cycle->duration_ns)) {
        raise_to(&cycle->duration_ns, 0);
    }
    cycle->contiguous_after = levels_contiguous(arena);
    cycle->fragmentation_after = arena_fragmentation(arena);
    const arena_options *options = arena->options;
    return !options->cycle_ended || options->cycle_ended(options->context, arena, cycle);
}

bool cycles_begin(arena_state *arena) {
    if (!cycles_end(arena, NULL)) {
        return false;
    }
    arena->cycle = (arena_cycle){.number = arena->cycle.number + 1,
                                 .start_ns = arena->event->start_ns,
                                 .duration_ns = CELL_NULL,
                                 .track = arena->event->track,
                                 .strategy = arena->event->tag,
                                 .contiguous_before = levels_contiguous(arena),
                                 .fragmentation_before = arena_fragmentation(arena),
                                 .selected = arena->timing == ARENA_SELECTED};
    if (arena->cycle.selected) {
        levels_observe_fragmentation(arena); /* an abandoned cycle may have changed it unobserved */
    }
    arena->in_cycle = true;
    return true;
}

bool cycles_move(arena_state *arena) {
    const arena_block *moved = NULL;
    if (!blocks_move(arena, &moved)) {
        return false;
    }
    const arena_options *options = arena->options;
    if (moved && options->block_moved && !options->block_moved(options->context, arena, moved)) {
        return false;
    }
    if (!arena->in_cycle) {
        return note_unknown(arena, ARENA_OUTSIDE_CYCLE);
    }
    if (moved != NULL) {
        arena->cycle.bytes_moved = add_clamped(arena->cycle.bytes_moved, moved->bytes);
        arena->cycle.objects_moved++;
    }
    return true;
}
