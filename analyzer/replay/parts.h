/* What the parts of the arena state machine call on each other. False is always "stop". */
#ifndef WARPLOG_ANALYZER_REPLAY_PARTS_H
#define WARPLOG_ANALYZER_REPLAY_PARTS_H

#include "analyzer/replay/arena.h"

/* For a map of disjoint spans, start -> end: the first that ends after `address`. Leaves the cursor
 * so that ordered_next gives those that follow. */
static inline ordered_entry *first_span_from(const ordered_map *spans, uint64_t address,
                                             ordered_cursor *cursor) {
    ordered_seek(spans, address, cursor);
    ordered_entry *before = ordered_before(cursor);
    return before != NULL && before->value > address ? before : ordered_next(cursor);
}

static inline bool note_problem(arena_state *arena, arena_problem problem) {
    arena->figures.problems[problem]++;
    return true;
}

/* For an event that refers to something unknown, which is to be expected of a partial arena. */
static inline bool note_unknown(arena_state *arena, arena_problem problem) {
    return arena->identity.partial == 1 || note_problem(arena, problem);
}

/* ---- blocks.c ---- */

bool blocks_add(arena_state *arena, int64_t bytes);
bool blocks_free(arena_state *arena);
/* `moved` becomes the block, or NULL if it is unknown. */
bool blocks_move(arena_state *arena, const arena_block **moved);
bool blocks_set_extent(arena_state *arena, int64_t bytes);
bool blocks_set_tag(arena_state *arena);
bool blocks_end_since(arena_state *arena, int64_t ordinal, bool inherited_too);

/* ---- cycles.c ---- */

bool cycles_begin(arena_state *arena);
bool cycles_move(arena_state *arena);
/* `end` is NULL for a cycle that never ended. */
bool cycles_end(arena_state *arena, const arena_row *end);

/* ---- levels.c ---- */

void levels_observe(arena_state *arena);
void levels_observe_fragmentation(arena_state *arena);
void levels_close_window(arena_state *arena);
int64_t levels_contiguous(const arena_state *arena);

/* ---- segments.c ---- */

bool segments_reserve(arena_state *arena, span range);
bool segments_resize(arena_state *arena, span range);
bool segments_release(arena_state *arena, uint64_t start);
bool segments_release_all(arena_state *arena);
/* Counts the released ranges that still hold blocks, and forgets them all. */
void segments_settle(arena_state *arena);
/* Frees their memory, and tells no hook. */
void segments_clear(arena_state *arena);
bool segments_cover(const arena_state *arena, span range);
/* A block at `block` enters (+1) or leaves (-1) `gap`, the room between its two neighbours. */
bool segments_occupy(arena_state *arena, span gap, span block, int change);

#endif
