/* Feeds an arena's requests to each simulated policy, and measures the real allocator alike. */
#include "analyzer/memory/memory.h"
#include "analyzer/memory/policies.h"

static const char names[] = "arena policy high_water bytes_moved compactions capacity lower_bound "
                            "failed_request failed_ns failed_bytes failed_tag";

enum {
    /* Compacting at nearly every request would take quadratic time, so it is given up past this. */
    SPARE_MOVES = 20000000,
    MOVES_PER_REQUEST = 16
};

typedef struct {
    int64_t request, time_ns, bytes, tag; /* all null until one fails */
} failed_request;

#define NONE_FAILED ((failed_request){CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL})

typedef struct {
    policy model;
    failed_request failed;
    bool is_abandoned;
} candidate;

typedef struct {
    bool is_chosen, has_placed_block;
    int64_t peak_bytes, peak_capacity, most_segments, moved_bytes, cycles, requests;
    uint64_t furthest; /* from the start of a block's segment to the block's end */
    failed_request failed;
    int64_t capacity;
    candidate *candidates;
} subject;

typedef struct {
    walk mine;
    subject *subjects;
} simulation;

/* NULL unless the event in hand counts. */
static subject *subject_of(void *context, const arena_state *arena) {
    simulation *self = context;
    subject *own = &self->subjects[replay_index(&self->mine.run, arena)];
    return own->is_chosen && arena->timing != ARENA_FUTURE ? own : NULL;
}

static void note_failure(failed_request *failed, int64_t request, const arena_row *event) {
    if (failed->request == CELL_NULL) {
        *failed = (failed_request){request, event->start_ns, event->bytes, event->tag};
    }
}

static bool is_request(const arena_row *event) {
    return event->action == ARENA_ACTION_ALLOC || event->action == ARENA_ACTION_INHERIT ||
           event->action == ARENA_ACTION_FAIL;
}

/* ---- The first walk: what really happened ---- */

static bool measure_room(void *context, const arena_state *arena, span room, int change) {
    subject *own = subject_of(context, arena);
    if (own != NULL && change > 0) {
        const arena_segment *segment = arena_first_segment(arena, room.start);
        own->has_placed_block = true;
        own->furthest =
            higher(own->furthest, segment ? span_bytes((span){segment->start, room.end}) : 0);
    }
    return true;
}

static bool measure_move(void *context, const arena_state *arena, const arena_block *block) {
    subject *own = subject_of(context, arena);
    if (own != NULL) {
        own->moved_bytes = add_clamped(own->moved_bytes, block->bytes);
    }
    return true;
}

static bool measure_event(void *context, const arena_state *arena, const arena_row *event) {
    subject *own = subject_of(context, arena);
    if (own != NULL) {
        raise_to(&own->peak_bytes, arena->live_bytes);
        raise_to(&own->peak_capacity, arena_capacity(arena));
        raise_to(&own->most_segments, arena->segment_count);
        own->cycles += event->action == ARENA_ACTION_DEFRAG_BEGIN;
        own->requests += is_request(event);
        if (event->action == ARENA_ACTION_FAIL) {
            note_failure(&own->failed, own->requests, event);
        }
    }
    return true;
}

static int64_t real_high_water(const subject *own, const arena_state *arena) {
    if (arena->identity.layout != ARENA_LAYOUT_CONTIGUOUS || own->most_segments > 1 ||
        !own->has_placed_block) {
        return own->peak_capacity;
    }
    return own->most_segments == 1 ? (int64_t)lower(own->furthest, INT64_MAX) : CELL_NULL;
}

/* ---- The second walk: the policies ---- */

static bool start_policies(subject *own) {
    own->requests = 0;
    own->candidates = calloc(POLICY_COUNT, sizeof *own->candidates);
    int64_t limit = own->capacity > 0 ? own->capacity : own->peak_bytes;
    bool done = own->candidates != NULL;
    for (policy_kind kind = 0; done && kind < POLICY_COUNT; kind++) {
        own->candidates[kind].failed = NONE_FAILED;
        done = policy_start(&own->candidates[kind].model, kind, (uint64_t)limit);
    }
    return done;
}

/* A request that really failed is tried, but takes no room. */
static bool offer(subject *own, candidate *tried, const arena_state *arena,
                  const arena_row *event) {
    policy *model = &tried->model;
    bool was_met = event->action != ARENA_ACTION_FAIL;
    uint64_t bytes = (uint64_t)(was_met ? arena->newest->bytes : event->bytes);
    if (bytes == 0 || bytes > INT64_MAX || tried->is_abandoned) {
        return true;
    }
    if (own->capacity != CELL_NULL && tried->failed.request == CELL_NULL &&
        (bytes > POLICY_LARGEST || policy_probe(model, bytes) > (uint64_t)own->capacity)) {
        note_failure(&tried->failed, own->requests, event);
    }
    if (!was_met) {
        return true;
    }
    if (model->live_bytes + bytes > model->limit) {
        model->limit = higher(model->limit, (uint64_t)own->peak_bytes);
    }
    tried->is_abandoned = model->high_water + bytes > POLICY_LARGEST ||
                          model->moved_blocks > SPARE_MOVES + MOVES_PER_REQUEST * own->requests;
    return tried->is_abandoned || policy_allocate(model, arena->newest->ordinal, bytes);
}

static bool simulate_event(void *context, const arena_state *arena, const arena_row *event) {
    subject *own = is_request(event) ? subject_of(context, arena) : NULL;
    if (own == NULL) {
        return true;
    }
    own->requests++;
    bool done = true;
    for (policy_kind kind = 0; done && kind < POLICY_COUNT; kind++) {
        done = offer(own, &own->candidates[kind], arena, event);
    }
    return done;
}

static bool simulate_free(void *context, const arena_state *arena, const arena_block *block) {
    subject *own = subject_of(context, arena);
    bool done = true;
    for (policy_kind kind = 0; done && own != NULL && kind < POLICY_COUNT; kind++) {
        done = policy_release(&own->candidates[kind].model, block->ordinal, (uint64_t)block->bytes);
    }
    return done;
}

/* ---- Rows ---- */

typedef struct {
    int64_t high_water, moved_bytes, compactions, capacity;
} outcome;

static void write_row(relation *rows, const arena_state *arena, const subject *own, int64_t number,
                      outcome result, failed_request failed) {
    cell row[] = {
        {arena->identity.id}, {number},          {result.high_water}, {result.moved_bytes},
        {result.compactions}, {result.capacity}, {own->peak_bytes},   {failed.request},
        {failed.time_ns},     {failed.bytes},    {failed.tag}};
    relation_append(rows, row, 1);
}

static void write_rows(relation *rows, const arena_state *arena, const subject *own) {
    outcome real = {real_high_water(own, arena), own->moved_bytes, own->cycles, own->peak_capacity};
    write_row(rows, arena, own, 0, real, own->failed);
    for (policy_kind kind = 0; kind < POLICY_COUNT; kind++) {
        const candidate *tried = &own->candidates[kind];
        const policy *model = &tried->model;
        outcome result = {(int64_t)model->high_water, model->moved_bytes, model->compactions,
                          own->capacity};
        if (tried->is_abandoned) {
            result = (outcome){CELL_NULL, CELL_NULL, CELL_NULL, own->capacity};
        }
        write_row(rows, arena, own, kind + 1, result, tried->failed);
    }
}

const char *memory_simulate(const memory_request *request, failure *error) {
    simulation self = {.mine.run.options = {.context = &self,
                                            .after_event = measure_event,
                                            .block_moved = measure_move,
                                            .room_changed = measure_room}};
    bool done = walk_open(&self.mine, request->opened, error);
    size_t count = self.mine.run.arenas.count;
    done = done && (self.subjects = calloc(count + 1, sizeof *self.subjects)) != NULL;
    for (size_t index = 0; done && index < count; index++) {
        self.subjects[index] = (subject){
            .is_chosen = memory_chooses(request, &self.mine.run.arenas.items[index].state),
            .peak_capacity = CELL_NULL,
            .failed = NONE_FAILED};
    }
    done = done && walk_finish(&self.mine, error);
    walk_close(&self.mine);

    for (subject *own = self.subjects; done && own < self.subjects + count; own++) {
        own->capacity = request->capacity == CELL_NULL ? own->peak_capacity : request->capacity;
        own->is_chosen &= own->peak_bytes > 0;
        done = !own->is_chosen || start_policies(own);
    }
    self.mine =
        (walk){.run.options = {
                   .context = &self, .after_event = simulate_event, .block_ended = simulate_free}};
    done = done && walk_open(&self.mine, request->opened, error) && walk_finish(&self.mine, error);

    relation rows = memory_table_begin(request, names);
    for (size_t index = 0; self.subjects != NULL && index < count; index++) {
        subject *own = &self.subjects[index];
        if (done && own->is_chosen) {
            write_rows(&rows, &self.mine.run.arenas.items[index].state, own);
        }
        for (policy_kind kind = 0; own->candidates != NULL && kind < POLICY_COUNT; kind++) {
            policy_free(&own->candidates[kind].model);
        }
        free(own->candidates);
    }
    free(self.subjects);
    walk_close(&self.mine);
    return memory_table_end(request, names, &rows, done, error);
}
