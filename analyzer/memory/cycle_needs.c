/* Whether each defrag cycle was needed. A shadow of the arena leaves the cycle's moves out, and
 * takes the later allocations where they really went or, failing that, by best fit. The first that
 * finds no room there needed the cycle. The shadow then returns to the real layout, as it does at
 * the next cycle; only the blocks that differ are touched for that, so the work stays linear. */
#include "analyzer/memory/memory.h"
#include "analyzer/memory/span_set.h"

static const char names[] = "arena cycle needed needed_ns needed_bytes needed_tag";

typedef struct {
    span_set holes;
    map elsewhere; /* the shadow's address of each block that differs, by its place in memory */
    int64_t cycles, judged; /* the cycles after `judged` are on trial */
    bool is_built, has_allocated, is_blind;
} shadow;

typedef struct {
    walk mine;
    shadow *shadows;
    relation rows;
} trial;

static shadow *shadow_of(void *context, const arena_state *arena) {
    trial *self = context;
    return &self->shadows[replay_index(&self->mine.run, arena)];
}

static int64_t key_of(const arena_block *block) {
    return (int64_t)(uintptr_t)block;
}

/* Only what lies in a segment is free, and holes of two segments don't join. */
static bool vacate(shadow *own, const arena_state *arena, span range) {
    bool done = span_set_remove(&own->holes, range);
    for (const arena_segment *segment = arena_first_segment(arena, range.start);
         done && segment != NULL && segment->start < range.end;
         segment = arena_first_segment(arena, segment->end)) {
        span bounds = {segment->start, segment->end};
        done = span_set_add(&own->holes, span_within(range, bounds), bounds);
    }
    return done;
}

static bool copy_real_layout(shadow *own, const arena_state *arena, span range) {
    bool done = vacate(own, arena, range);
    ordered_cursor cursor;
    for (const ordered_entry *entry = arena_first_block(arena, range.start, &cursor);
         done && entry != NULL && entry->key < range.end; entry = ordered_next(&cursor)) {
        done = span_set_remove(&own->holes, span_within((span){entry->key, entry->value}, range));
    }
    return done;
}

static bool return_to_real(shadow *own, const arena_state *arena) {
    bool done = true;
    for (map_entry *at = NULL; done && (at = map_next(&own->elsewhere, at)) != NULL;) {
        const arena_block *block = (const arena_block *)(uintptr_t)at->key;
        done = copy_real_layout(own, arena, span_of((uint64_t)at->value, block->bytes)) &&
               copy_real_layout(own, arena, span_of(block->address, block->bytes));
    }
    map_free(&own->elsewhere);
    return done;
}

/* `request` is the allocation that needed the cycles on trial, or NULL. */
static bool judge(trial *self, const arena_state *arena, const arena_row *request) {
    shadow *own = shadow_of(self, arena);
    arena_row need = request ? *request : ARENA_ROW_EMPTY;
    while (own->judged < own->cycles) {
        cell row[] = {
            {arena->identity.id}, {++own->judged}, {own->is_blind ? CELL_NULL : request != NULL},
            {need.start_ns},      {need.bytes},    {need.tag}};
        relation_append(&self->rows, row, 1);
    }
    return return_to_real(own, arena);
}

static bool note_elsewhere(shadow *own, const arena_block *block, uint64_t address) {
    return map_set(&own->elsewhere, key_of(block), (int64_t)address);
}

/* Cycles with no allocation between them are one piece of work, and share a verdict. */
static bool begin_cycle(trial *self, shadow *own, const arena_state *arena) {
    bool done = !own->has_allocated || judge(self, arena, NULL);
    own->has_allocated = false;
    own->is_blind = arena->identity.layout != ARENA_LAYOUT_CONTIGUOUS ||
                    arena->segment_count == 0 || arena->addressless.root != NULL;
    own->cycles++;
    if (!own->is_built && !own->is_blind) {
        own->is_built = own->holes.keeps_sizes = true;
        done = done && copy_real_layout(own, arena, EVERYWHERE);
    }
    return done;
}

static bool allocate(trial *self, shadow *own, const arena_state *arena) {
    const arena_block *block = arena->newest;
    span real = span_of(block->address, block->bytes);
    span hole = span_set_from(&own->holes, real.start);
    own->has_allocated = true;
    bool fits_in_place = hole.start <= real.start && hole.end >= real.end;
    if (fits_in_place || own->elsewhere.count == 0 || block->place != BLOCK_PLACED) {
        return block->place != BLOCK_PLACED || span_set_remove(&own->holes, real);
    }
    hole = span_set_best_fit(&own->holes, (uint64_t)block->bytes);
    if (span_bytes(hole) == 0) {
        return judge(self, arena, arena->event) && span_set_remove(&own->holes, real);
    }
    return note_elsewhere(own, block, hole.start) &&
           span_set_remove(&own->holes, span_of(hole.start, block->bytes));
}

static bool on_event(void *context, const arena_state *arena, const arena_row *event) {
    shadow *own = shadow_of(context, arena);
    if (event->action == ARENA_ACTION_DEFRAG_BEGIN) {
        return begin_cycle(context, own, arena);
    }
    return event->action != ARENA_ACTION_ALLOC || !own->is_built || allocate(context, own, arena);
}

static bool on_move(void *context, const arena_state *arena, const arena_block *block) {
    shadow *own = shadow_of(context, arena);
    if (!own->is_built || map_find(&own->elsewhere, key_of(block)) != NULL) {
        return true;
    }
    uint64_t from = (uint64_t)arena->event->address;
    if (own->judged < own->cycles) {
        return note_elsewhere(own, block, from);
    }
    return copy_real_layout(own, arena, span_of(from, block->bytes)) &&
           copy_real_layout(own, arena, span_of(block->address, block->bytes));
}

static bool on_free(void *context, const arena_state *arena, const arena_block *block) {
    shadow *own = shadow_of(context, arena);
    int64_t address = (int64_t)block->address;
    map_remove(&own->elsewhere, key_of(block), &address);
    return !own->is_built || block->place == BLOCK_ADDRESSLESS ||
           vacate(own, arena, span_of((uint64_t)address, block->bytes));
}

static bool on_segment(void *context, const arena_state *arena, span room, int change) {
    (void)change;
    shadow *own = shadow_of(context, arena);
    return !own->is_built || copy_real_layout(own, arena, room);
}

const char *memory_cycle_needs(const memory_request *request, failure *error) {
    trial self = {.mine.run.options = {.context = &self,
                                       .after_event = on_event,
                                       .block_ended = on_free,
                                       .block_moved = on_move,
                                       .segment_changed = on_segment},
                  .rows = memory_table_begin(request, names)};
    bool done = walk_open(&self.mine, request->opened, error);
    size_t count = self.mine.run.arenas.count;
    done = done && (self.shadows = calloc(count + 1, sizeof *self.shadows)) != NULL &&
           walk_finish(&self.mine, error);
    for (size_t index = 0; self.shadows != NULL && index < count; index++) {
        done = done && judge(&self, &self.mine.run.arenas.items[index].state, NULL);
        span_set_free(&self.shadows[index].holes);
        map_free(&self.shadows[index].elsewhere);
    }
    free(self.shadows);
    walk_close(&self.mine);
    return memory_table_end(request, names, &self.rows, done, error);
}
