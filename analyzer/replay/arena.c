/* What each event does to an arena, and the figures that are kept on the way. */
#include "analyzer/replay/parts.h"

#include "analyzer/operators/relation.h"

const char *const arena_problem_names[ARENA_PROBLEM_COUNT] = {
    [ARENA_LOST_EVENTS] = "missing arena events",
    [ARENA_UNKNOWN_BLOCK] = "frees or moves of an unknown address",
    [ARENA_OVERLAP] = "allocations over a live block",
    [ARENA_MOVE_OVERLAP] = "moves onto a live block",
    [ARENA_OUTSIDE_SEGMENTS] = "blocks outside every segment",
    [ARENA_STALE_CHECKPOINT] = "rollbacks to a stale checkpoint",
    [ARENA_UNKNOWN_SEGMENT] = "releases of an unknown segment",
    [ARENA_SEGMENT_OVERLAP] = "overlapping segments",
    [ARENA_RELEASED_IN_USE] = "segments released with live blocks",
    [ARENA_OUTSIDE_CYCLE] = "defrag events outside a cycle",
    [ARENA_MALFORMED] = "arena events with an impossible size or action",
};

void arena_init(arena_state *arena, const arena_identity_row *identity,
                const arena_options *options) {
    *arena = (arena_state){.identity = *identity, .options = options, .timing = ARENA_HISTORY};
    if (identity->layout == CELL_NULL) {
        arena->identity.layout = ARENA_LAYOUT_CONTIGUOUS;
    }
    arena->tracks_holes =
        options->fragmentation && arena->identity.layout == ARENA_LAYOUT_CONTIGUOUS;
    arena->declared_capacity = arena->latest_ns = CELL_NULL;
    arena_figures *figures = &arena->figures;
    figures->largest_allocation = figures->largest_failure = CELL_NULL;
    figures->padding_bytes = CELL_NULL;
    figures->first_allocation_ns = figures->last_allocation_ns = CELL_NULL;
    figures->peak_ns = figures->peak_capacity = figures->unreliable_ns = CELL_NULL;
    figures->peak_utilization = figures->peak_fragmentation = NAN;
}

void arena_free(arena_state *arena) {
    segments_clear(arena);
    ordered_free(&arena->placed);
    ordered_free(&arena->displaced);
    ordered_free(&arena->addressless);
    for (size_t index = 0; index < arena->slabs.count; index++) {
        free(arena->slabs.items[index]);
    }
    array_free(&arena->slabs);
    array_free(&arena->released);
    array_free(&arena->checkpoints);
    arena->newest = arena->spare = NULL;
}

/* The event's size, or 0 if it is none that could be added to `total`. */
static int64_t checked_bytes(arena_state *arena, int64_t total) {
    int64_t bytes = arena->event->bytes;
    if (bytes < 0 || bytes > INT64_MAX - total) {
        note_problem(arena, ARENA_MALFORMED);
        return 0;
    }
    return bytes;
}

static void count_allocation(arena_figures *figures, const arena_row *event, int64_t bytes) {
    figures->allocations++;
    figures->allocated_bytes = add_clamped(figures->allocated_bytes, bytes);
    raise_to(&figures->largest_allocation, bytes);
    raise_to(&figures->last_allocation_ns, event->start_ns);
    if (event->start_ns != CELL_NULL && (figures->first_allocation_ns == CELL_NULL ||
                                         event->start_ns < figures->first_allocation_ns)) {
        figures->first_allocation_ns = event->start_ns;
    }
    if (event->detail >= 0 && event->detail <= bytes) {
        raise_to(&figures->padding_bytes, 0);
        figures->padding_bytes = add_clamped(figures->padding_bytes, bytes - event->detail);
    }
}

static bool allocate(arena_state *arena) {
    int64_t bytes = checked_bytes(arena, arena->live_bytes);
    if (arena->timing == ARENA_SELECTED && arena->event->action == ARENA_ACTION_ALLOC) {
        count_allocation(&arena->figures, arena->event, bytes);
    }
    return blocks_add(arena, bytes);
}

static int compare_checkpoints(const void *wanted, const void *checkpoint) {
    int64_t one = *(const int64_t *)wanted;
    int64_t other = ((const arena_checkpoint *)checkpoint)->sequence;
    return (one > other) - (one < other);
}

static bool roll_back(arena_state *arena) {
    if (arena->event->detail == CELL_NULL) {
        arena->checkpoints.count = 0;
        return blocks_end_since(arena, 0, false);
    }
    const arena_checkpoint *checkpoint =
        arena->checkpoints.count == 0
            ? NULL
            : bsearch(&arena->event->detail, arena->checkpoints.items, arena->checkpoints.count,
                      sizeof *checkpoint, compare_checkpoints);
    if (checkpoint == NULL) {
        return note_problem(arena, ARENA_STALE_CHECKPOINT);
    }
    arena->checkpoints.count = (size_t)(checkpoint - arena->checkpoints.items);
    return blocks_end_since(arena, checkpoint->ordinal, false);
}

static bool reset(arena_state *arena) {
    arena->checkpoints.count = 0;
    return blocks_end_since(arena, 0, true);
}

static void declare_capacity(arena_state *arena, int64_t bytes) {
    raise_to(&arena->declared_capacity, 0);
    arena->capacity += bytes - arena->declared_capacity;
    arena->declared_capacity = bytes;
}

static bool destroy(arena_state *arena) {
    if (!cycles_end(arena, NULL) || !reset(arena) || !segments_release_all(arena)) {
        return false;
    }
    if (arena->declared_capacity != CELL_NULL) {
        declare_capacity(arena, 0);
    }
    return true;
}

static bool dispatch(arena_state *arena, const arena_row *event) {
    arena_figures *figures = &arena->figures;
    bool selected = arena->timing == ARENA_SELECTED;
    uint64_t address = (uint64_t)event->address;
    switch (event->action) {
    case ARENA_ACTION_ALLOC:
    case ARENA_ACTION_INHERIT:
        return allocate(arena);
    case ARENA_ACTION_FREE:
        figures->frees += selected;
        return blocks_free(arena);
    case ARENA_ACTION_EXTENT:
        return blocks_set_extent(arena, checked_bytes(arena, 0));
    case ARENA_ACTION_LABEL:
        return blocks_set_tag(arena);
    case ARENA_ACTION_FAIL:
        figures->failures += selected;
        raise_to(&figures->largest_failure,
                 selected && event->bytes >= 0 ? event->bytes : CELL_NULL);
        return true;
    case ARENA_ACTION_RESERVE:
        figures->had_segments = true;
        return segments_reserve(arena, span_of(address, checked_bytes(arena, arena->capacity)));
    case ARENA_ACTION_RESIZE:
        figures->had_segments = true;
        return segments_resize(arena, span_of(address, checked_bytes(arena, arena->capacity)));
    case ARENA_ACTION_RELEASE:
        return segments_release(arena, address);
    case ARENA_ACTION_CAPACITY:
        declare_capacity(arena, checked_bytes(arena, arena->capacity));
        return true;
    case ARENA_ACTION_RESET:
        figures->resets += selected;
        return reset(arena);
    case ARENA_ACTION_CHECKPOINT:
        figures->checkpoints += selected;
        return array_push(&arena->checkpoints, (arena_checkpoint){event->sequence, arena->ordinal});
    case ARENA_ACTION_ROLLBACK:
        figures->rollbacks += selected;
        return roll_back(arena);
    case ARENA_ACTION_DEFRAG_BEGIN:
        return cycles_begin(arena);
    case ARENA_ACTION_MOVE:
        return cycles_move(arena);
    case ARENA_ACTION_DEFRAG_END:
        return cycles_end(arena, event);
    case ARENA_ACTION_DESTROY:
        return destroy(arena);
    default:
        return note_problem(arena, ARENA_MALFORMED);
    }
}

static void check_sequence(arena_state *arena, const arena_row *event, arena_timing timing) {
    if (event->sequence < arena->next_sequence) {
        return;
    }
    arena_figures *figures = &arena->figures;
    if (event->sequence > arena->next_sequence) {
        figures->problems[ARENA_LOST_EVENTS] += event->sequence - arena->next_sequence;
        if (figures->unreliable_ns == CELL_NULL &&
            (timing != ARENA_FUTURE || arena->timing != ARENA_FUTURE)) {
            figures->unreliable_ns = event->start_ns == CELL_NULL ? 0 : event->start_ns;
        }
    }
    arena->next_sequence = add_clamped(event->sequence, 1);
}

static bool changes_capacity(int64_t action) {
    return action == ARENA_ACTION_RESERVE || action == ARENA_ACTION_RELEASE ||
           action == ARENA_ACTION_RESIZE || action == ARENA_ACTION_CAPACITY;
}

/* Some changes take several rows, and the arena never really stood as it does between them: what
 * it held before the trace, a block and its extent, segments that merge or split. */
static bool continues_step(arena_state *arena, const arena_row *event) {
    if (event->action == ARENA_ACTION_EXTENT) {
        return true;
    }
    arena->started |= event->action != ARENA_ACTION_RESERVE &&
                      event->action != ARENA_ACTION_INHERIT &&
                      event->action != ARENA_ACTION_CAPACITY;
    return !arena->started ||
           (changes_capacity(event->action) && changes_capacity(arena->latest_action) &&
            event->start_ns == arena->latest_ns);
}

bool arena_apply(arena_state *arena, const arena_row *event, arena_timing timing) {
    const arena_options *options = arena->options;
    check_sequence(arena, event, timing);
    if (!continues_step(arena, event)) {
        segments_settle(arena);
        if (timing == ARENA_SELECTED || arena->timing == ARENA_SELECTED) {
            levels_observe(arena);
        }
    }
    if (timing == ARENA_FUTURE && arena->timing != ARENA_FUTURE) {
        levels_close_window(arena); /* and again later, if time runs back into the window */
    }
    arena->event = event;
    arena->timing = timing;
    arena->latest_ns = event->start_ns;
    arena->latest_action = event->action;
    arena->ordinal++;
    return dispatch(arena, event) &&
           (!options->after_event || options->after_event(options->context, arena, event));
}

bool arena_finish(arena_state *arena) {
    arena->event = NULL;
    segments_settle(arena);
    if (arena->timing != ARENA_FUTURE) {
        levels_close_window(arena);
    }
    return cycles_end(arena, NULL);
}
