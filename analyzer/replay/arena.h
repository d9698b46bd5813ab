/* One arena's state, and the figures that follow from applying its events in order.
 * docs/replay.md says how each event is read. Figures that were not measured are CELL_NULL or NaN.
 *
 *     arena_state arena;
 *     arena_init(&arena, &identity, &options);
 *     bool fits = arena_apply(&arena, &row, ARENA_SELECTED); // for each row; false: out of memory
 *     fits = fits && arena_finish(&arena);
 *     ...arena.figures...
 *     arena_free(&arena);
 */
#ifndef WARPLOG_ANALYZER_REPLAY_ARENA_H
#define WARPLOG_ANALYZER_REPLAY_ARENA_H

#include "analyzer/replay/ordered_map.h"
#include "analyzer/replay/span.h"
#include "base/array.h"
#include "schema/tables.h"

/* Where an event stands with the filters. All are applied; only selected ones are counted. */
typedef enum {
    ARENA_HISTORY,
    ARENA_SELECTED,
    ARENA_FUTURE /* past the window's end */
} arena_timing;

typedef enum {
    ARENA_LOST_EVENTS,
    ARENA_UNKNOWN_BLOCK,
    ARENA_OVERLAP,
    ARENA_MOVE_OVERLAP,
    ARENA_OUTSIDE_SEGMENTS,
    ARENA_STALE_CHECKPOINT,
    ARENA_UNKNOWN_SEGMENT,
    ARENA_SEGMENT_OVERLAP,
    ARENA_RELEASED_IN_USE,
    ARENA_OUTSIDE_CYCLE,
    ARENA_MALFORMED,
    ARENA_PROBLEM_COUNT
} arena_problem;

extern const char *const arena_problem_names[ARENA_PROBLEM_COUNT];

typedef enum {
    BLOCK_PLACED,     /* in `placed` */
    BLOCK_DISPLACED,  /* in `displaced`: it is empty, or another was moved over it */
    BLOCK_ADDRESSLESS /* in `addressless` */
} block_place;

typedef struct arena_block {
    uint64_t address;
    int64_t bytes;
    struct arena_block *older, *newer; /* all live blocks, in order of allocation */
    int64_t ordinal;                   /* its event's position in the arena's history */
    int64_t start_ns, track, tag, stack;
    struct arena_block *next_alike, *previous_alike; /* unplaced blocks with the same key */
    block_place place;
    bool inherited, selected;
    bool is_lent; /* for hooks to set: an arena inside has used it */
} arena_block;

typedef struct {
    uint64_t start, end;
    int64_t free_bytes, largest_free;
    ordered_map holes; /* size -> how many */
} arena_segment;

/* An arena at one moment. */
typedef struct {
    int64_t live_bytes, live_blocks, capacity, segments;
    int64_t free_bytes, contiguous_bytes, largest_free, releasable_bytes;
    double fragmentation;
} arena_level;

typedef struct {
    int64_t number; /* from 1 in its arena */
    int64_t start_ns, duration_ns, track, strategy;
    int64_t bytes_moved, objects_moved;
    int64_t contiguous_before, contiguous_after;
    double fragmentation_before, fragmentation_after;
    bool succeeded, selected;
} arena_cycle;

typedef struct {
    int64_t allocations, allocated_bytes, largest_allocation;
    int64_t padding_bytes; /* charged less requested, where the request is known */
    int64_t first_allocation_ns, last_allocation_ns;
    int64_t frees, failures, largest_failure, resets, checkpoints, rollbacks;
    int64_t peak_bytes, peak_ns, peak_capacity;
    double peak_utilization, peak_fragmentation;
    arena_level end; /* at the window's end */
    bool had_segments;
    int64_t unreliable_ns; /* the first event after a gap, unless that is past the window */
    int64_t problems[ARENA_PROBLEM_COUNT]; /* over the whole trace */
} arena_figures;

typedef struct arena_state arena_state;

/* Hooks may be NULL, may read the arena, and return false to stop the replay. */
typedef struct {
    bool fragmentation; /* keep track of free regions, which costs time */
    void *context;
    bool (*after_event)(void *context, const arena_state *arena, const arena_row *event);
    /* By `arena->event`: a free, rollback or reset, or something that took its place. */
    bool (*block_ended)(void *context, const arena_state *arena, const arena_block *block);
    bool (*block_moved)(void *context, const arena_state *arena, const arena_block *block);
    bool (*cycle_ended)(void *context, const arena_state *arena, const arena_cycle *cycle);
    /* A block takes (+1) or leaves (-1) these addresses; a segment gains or loses them. */
    bool (*room_changed)(void *context, const arena_state *arena, span room, int change);
    bool (*segment_changed)(void *context, const arena_state *arena, span room, int change);
    /* The arena stands as it did at `latest_ns`, in a state that counts for its peaks. */
    void (*observed)(void *context, const arena_state *arena);
} arena_options;

typedef struct {
    int64_t sequence, ordinal;
} arena_checkpoint;

struct arena_state {
    arena_identity_row identity;
    const arena_options *options;
    arena_figures figures;

    const arena_row *event; /* the one being applied */
    arena_timing timing;    /* of the latest event */
    int64_t latest_ns, latest_action;
    int64_t ordinal, next_sequence;
    bool started; /* something other than segments and inherited blocks was seen */

    ordered_map placed;      /* address -> end, block */
    ordered_map displaced;   /* address -> latest block */
    ordered_map addressless; /* bytes -> latest block */
    arena_block *newest;
    int64_t live_bytes, live_blocks;
    arena_block *spare;
    ARRAY(void *) slabs;

    ordered_map segments; /* start -> end, segment */
    int64_t segment_count;
    ARRAY(span) released;                /* in this step */
    int64_t capacity, declared_capacity; /* the first includes the second */
    bool tracks_holes;
    int64_t free_bytes, contiguous_bytes;

    ARRAY(arena_checkpoint) checkpoints;
    arena_cycle cycle;
    bool in_cycle;
};

void arena_init(arena_state *arena, const arena_identity_row *identity,
                const arena_options *options);
bool arena_apply(arena_state *arena, const arena_row *event, arena_timing timing);
/* Ends a cycle that is still open, and completes the figures. */
bool arena_finish(arena_state *arena);
/* Leaves the identity and the figures readable. */
void arena_free(arena_state *arena);

/* ---- Looking at the arena, from a hook or at the end ----
 * Live blocks are `newest` and its `older` links, or `placed` in order of address. */

/* O(1). NaN without the `fragmentation` option, or where holes are harmless or unknown. */
double arena_fragmentation(const arena_state *arena);
/* CELL_NULL if none was ever declared. */
int64_t arena_capacity(const arena_state *arena);
/* O(segments). */
arena_level arena_measure(const arena_state *arena);

/* The first entry of `placed` whose block ends after `address`; ordered_next gives the rest. */
const ordered_entry *arena_first_block(const arena_state *arena, uint64_t address,
                                       ordered_cursor *cursor);
/* The addresses of the block of such an entry. */
span arena_block_room(const arena_state *arena, const ordered_entry *entry);
/* The first segment that ends after `address`, or NULL. */
const arena_segment *arena_first_segment(const arena_state *arena, uint64_t address);

/* Visits the free regions of [start, end), such as a segment, in order, until one returns false. */
typedef bool arena_hole_visitor(void *context, uint64_t start, uint64_t end);
bool arena_walk_holes(const arena_state *arena, uint64_t start, uint64_t end,
                      arena_hole_visitor *visit, void *context);

#endif
