/* Blocks with the times at which they were allocated and freed. */
#include "analyzer/operators/workspace.h"
#include "analyzer/replay/replay.h"
#include "analyzer/replay/tables.h"

typedef struct {
    replay run;
    const trace_filters *filters;
    const replay_block_sink *sink;
    failure *error;
} lifetimes;

static bool is_chosen(const trace_filters *filters, const arena_identity_row *arena) {
    return (filters->device == CELL_NULL || filters->device == arena->device) &&
           (filters->process == CELL_NULL || filters->process == arena->process ||
            arena->process == CELL_NULL);
}

static bool emit(lifetimes *self, const arena_state *arena, const arena_block *block,
                 int64_t end_ns) {
    if (block->inherited || !block->selected || !is_chosen(self->filters, &arena->identity)) {
        return true;
    }
    const replay_track *track = replay_find_track(&self->run, block->track);
    replay_block_row row = {.arena = arena->identity.id,
                            .track = block->track,
                            .process = track->process,
                            .thread = track->thread,
                            .start_ns = block->start_ns,
                            .end_ns = end_ns,
                            .address = (int64_t)block->address,
                            .bytes = block->bytes,
                            .tag = block->tag,
                            .stack = block->stack};
    return self->sink->add(self->sink->context, &row, self->error);
}

/* Another thread's clock may put a free before its allocation. */
static bool emit_ended(void *context, const arena_state *arena, const arena_block *block) {
    int64_t end_ns = arena->latest_ns > block->start_ns ? arena->latest_ns : block->start_ns;
    return emit(context, arena, block, arena->timing == ARENA_FUTURE ? CELL_NULL : end_ns);
}

static void restart(void *context) {
    const replay_block_sink *sink = ((lifetimes *)context)->sink;
    sink->restart(sink->context);
}

bool replay_blocks(trace *opened, const replay_block_sink *sink, failure *error) {
    lifetimes self = {.filters = trace_active_filters(opened), .sink = sink, .error = error};
    self.run.options = (arena_options){.context = &self, .block_ended = emit_ended};
    self.run.restart = sink->restart ? restart : NULL;
    bool done = replay_run(&self.run, opened, error);
    for (size_t index = 0; done && index < self.run.arenas.count; index++) {
        const arena_state *arena = &self.run.arenas.items[index].state;
        for (const arena_block *block = arena->newest; done && block; block = block->older) {
            done = emit(&self, arena, block, CELL_NULL);
        }
    }
    if (done) {
        replay_tables_offer(trace_replay_tables(opened), &self.run);
    }
    replay_free(&self.run);
    return done;
}

static const char *const block_columns[] = {"arena",    "track",  "process",    "thread",
                                            "start_ns", "end_ns", "address",    "bytes",
                                            "tag",      "stack",  "duration_ns"};

static bool append_block(void *context, const replay_block_row *block, failure *error) {
    relation *rows = context;
    bool ended = block->end_ns != CELL_NULL && block->start_ns != CELL_NULL;
    cell row[COUNT_OF(block_columns)] = {
        {block->arena},
        {block->track},
        {block->process},
        {block->thread},
        {block->start_ns},
        {block->end_ns},
        {block->address},
        {block->bytes},
        {block->tag},
        {block->stack},
        {ended ? add_clamped(block->end_ns, -block->start_ns) : CELL_NULL}};
    relation_append(rows, row, 1);
    (void)error; /* errors stick to the pool */
    return true;
}

static void drop_blocks(void *context) {
    relation *rows = context;
    spill *pool = rows->pool;
    relation_free(rows);
    *rows = relation_empty(pool, COUNT_OF(block_columns));
}

const char *replay_block_table(trace *opened, failure *error) {
    heading columns = {0};
    bool done = true;
    for (size_t index = 0; done && index < COUNT_OF(block_columns); index++) {
        done = heading_add(&columns, block_columns[index], COLUMN_INTEGER, error);
    }
    workspace *space = trace_workspace(opened);
    relation rows = relation_empty(space->pool, COUNT_OF(block_columns));
    replay_block_sink sink = {&rows, append_block, drop_blocks};
    if (!done || !replay_blocks(opened, &sink, error)) {
        relation_free(&rows);
        return NULL;
    }
    return workspace_add_table(space, &columns, &rows, error);
}
