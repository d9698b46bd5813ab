/* Tables of blocks: with the times at which they came and went, or those live at one moment. */
#include "analyzer/memory/memory.h"
#include "analyzer/replay/tables.h"

#define BLOCK_COLUMNS "arena track process thread start_ns address bytes tag stack"
#define LIFE_COLUMNS BLOCK_COLUMNS " end_ns duration_ns"

enum {
    BLOCK_WIDTH = 9,
    WIDEST = BLOCK_WIDTH + 6
};

/* `extra` holds the columns that follow a block's own. */
static void append_block(relation *rows, const replay *run, const arena_state *arena,
                         const arena_block *block, const int64_t *extra) {
    const replay_track *track = replay_find_track(run, block->track);
    cell row[WIDEST] = {{arena->identity.id}, {block->track},    {track->process},
                        {track->thread},      {block->start_ns}, {(int64_t)block->address},
                        {block->bytes},       {block->tag},      {block->stack}};
    for (size_t index = BLOCK_WIDTH; index < rows->width; index++) {
        row[index].integer = extra[index - BLOCK_WIDTH];
    }
    relation_append(rows, row, 1);
}

/* ---- Lifetimes ---- */

typedef struct {
    walk mine;
    const memory_request *request;
    const size_t *parents;
    relation rows;
} lifetimes;

static int64_t count_before(const number_list *times, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = times->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (times->items[middle] < time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (int64_t)low;
}

static void emit(lifetimes *self, const arena_state *arena, const arena_block *block,
                 int64_t end_ns) {
    const memory_request *request = self->request;
    if (block->is_lent || !memory_chooses(request, arena)) {
        return;
    }
    bool ended = end_ns != CELL_NULL && block->start_ns != CELL_NULL;
    int64_t extra[] = {end_ns,           ended ? add_clamped(end_ns, -block->start_ns) : CELL_NULL,
                       block->inherited, CELL_NULL,
                       CELL_NULL,        end_ns == CELL_NULL};
    bool is_wanted = !block->inherited && block->selected;
    if (request->has_arenas) {
        const number_list *times =
            &request->moments.items[*map_find(&request->arenas, arena->identity.id)];
        int64_t first = block->inherited ? 1 : count_before(times, block->start_ns) + 1;
        int64_t last = end_ns == CELL_NULL ? (int64_t)times->count : count_before(times, end_ns);
        extra[3] = first <= last ? first : CELL_NULL;
        extra[4] = first <= last ? last : CELL_NULL;
        is_wanted = (first <= last || end_ns == CELL_NULL) &&
                    block->start_ns < self->mine.run.window_end_ns;
    }
    if (is_wanted) {
        append_block(&self->rows, &self->mine.run, arena, block, extra);
    }
}

/* Another thread's clock may put a free before its allocation. */
static bool emit_ended(void *context, const arena_state *arena, const arena_block *block) {
    int64_t end_ns = arena->latest_ns > block->start_ns ? arena->latest_ns : block->start_ns;
    emit(context, arena, block, arena->timing == ARENA_FUTURE ? CELL_NULL : end_ns);
    return true;
}

/* Allocations count as well as segments, which two sources' clocks may put before their blocks. */
static bool mark_lent(void *context, const arena_state *arena, const arena_row *event) {
    const lifetimes *self = context;
    size_t parent = self->parents[replay_index(&self->mine.run, arena)];
    bool is_segment = event->action == ARENA_ACTION_RESERVE || event->action == ARENA_ACTION_RESIZE;
    bool is_block = event->action == ARENA_ACTION_ALLOC || event->action == ARENA_ACTION_INHERIT;
    if (parent == NO_PARENT || event->address == CELL_NULL || event->bytes <= 0 ||
        !(is_segment || (is_block && arena->identity.layout != ARENA_LAYOUT_PAGED))) {
        return true;
    }
    span range = span_of((uint64_t)event->address, event->bytes);
    ordered_cursor cursor;
    for (const ordered_entry *entry =
             arena_first_block(&self->mine.run.arenas.items[parent].state, range.start, &cursor);
         entry != NULL && entry->key < range.end; entry = ordered_next(&cursor)) {
        ((arena_block *)entry->item)->is_lent = true;
    }
    return true;
}

static void forget_blocks(void *context) {
    relation_free(&((lifetimes *)context)->rows);
}

const char *memory_blocks(const memory_request *request, failure *error) {
    const char *names = request->has_arenas ? LIFE_COLUMNS
                            " inherited first_moment last_moment remains"
                                            : LIFE_COLUMNS;
    lifetimes self = {.request = request, .rows = memory_table_begin(request, names)};
    self.mine.run.options = (arena_options){.context = &self, .block_ended = emit_ended};
    self.mine.run.restart = forget_blocks;
    if (!request->lent) { /* where any arena has a parent, this puts the events in order */
        self.mine.run.options.after_event = mark_lent;
        if ((self.parents = memory_parents(request->opened, error)) == NULL) {
            return memory_table_end(request, names, &self.rows, false, error);
        }
    }
    bool is_in_order = replay_tables_timeline(trace_replay_tables(request->opened))->is_ready;
    bool done = is_in_order ? walk_open(&self.mine, request->opened, error) &&
                                  walk_finish(&self.mine, error)
                            : replay_run(&self.mine.run, request->opened, error);
    for (size_t index = 0; done && index < self.mine.run.arenas.count; index++) {
        const arena_state *arena = &self.mine.run.arenas.items[index].state;
        for (const arena_block *block = arena->newest; block; block = block->older) {
            emit(&self, arena, block, CELL_NULL);
        }
    }
    if (done) {
        replay_tables_offer(trace_replay_tables(request->opened), &self.mine.run);
    }
    walk_close(&self.mine);
    return memory_table_end(request, names, &self.rows, done, error);
}

/* ---- One moment ---- */

/* `lent` counts bytes by the block's place in memory. */
static bool lend(const arena_state *parent, span range, map *lent) {
    ordered_cursor cursor;
    for (const ordered_entry *entry = arena_first_block(parent, range.start, &cursor);
         entry != NULL && entry->key < range.end; entry = ordered_next(&cursor)) {
        int64_t *bytes = map_insert(lent, (int64_t)(uintptr_t)entry->item);
        if (bytes == NULL) {
            return false;
        }
        uint64_t shared = span_bytes(span_within(arena_block_room(parent, entry), range));
        *bytes = add_clamped(*bytes, (int64_t)shared);
    }
    return true;
}

static bool lend_to(const arena_state *child, const arena_state *parent, map *lent) {
    bool has_segments = child->segment_count > 0;
    bool done = true;
    ordered_cursor cursor;
    ordered_seek(has_segments ? &child->segments : &child->placed, 0, &cursor);
    for (const ordered_entry *entry; done && (entry = ordered_next(&cursor)) != NULL;) {
        done = lend(
            parent,
            has_segments ? (span){entry->key, entry->value} : arena_block_room(child, entry), lent);
    }
    return done;
}

const char *memory_live_blocks(const memory_request *request, const walk *at, failure *error) {
    static const char names[] = BLOCK_COLUMNS " inherited own_bytes is_own";
    const replay_arena *arenas = at->run.arenas.items;
    relation rows = memory_table_begin(request, names);
    const size_t *parents = memory_parents(request->opened, error);
    bool done = parents != NULL;
    map lent = {0};
    for (size_t index = 0; done && index < at->run.arenas.count; index++) {
        const arena_state *child = &arenas[index].state;
        done = parents[index] == NO_PARENT || !memory_chooses(request, child) ||
               lend_to(child, &arenas[parents[index]].state, &lent) || fail_memory(error);
    }
    for (size_t index = 0; done && index < at->run.arenas.count; index++) {
        const arena_state *arena = &arenas[index].state;
        for (const arena_block *block = memory_chooses(request, arena) ? arena->newest : NULL;
             block; block = block->older) {
            const int64_t *shared = map_find(&lent, (int64_t)(uintptr_t)block);
            int64_t own = shared ? block->bytes - *shared : block->bytes;
            int64_t extra[WIDEST] = {block->inherited, own > 0 ? own : 0, own > 0 || !shared};
            append_block(&rows, &at->run, arena, block, extra);
        }
    }
    map_free(&lent);
    return memory_table_end(request, names, &rows, done, error);
}
