#include "analyzer/replay/timeline.h"

#include "analyzer/operators/sort.h"
#include "analyzer/operators/workspace.h"
#include "analyzer/replay/tables.h"

#include <string.h>

enum {
    AT_TIME, /* the latest that its arena has seen */
    AT_ARENA,
    AT_EVENT,
    WIDTH = AT_EVENT + sizeof(arena_row) / sizeof(cell)
};

typedef struct {
    replay run;
    relation rows;
    map clocks; /* by arena index */
    map *gone;
    int64_t latest_ns;
    bool needs_merge, is_out_of_memory;
} builder;

static bool add_event(void *context, size_t arena, const arena_row *event) {
    builder *self = context;
    int64_t *clock = map_find(&self->clocks, (int64_t)arena);
    if (clock == NULL) {
        if ((clock = map_insert(&self->clocks, (int64_t)arena)) == NULL) {
            return false;
        }
        *clock = event->start_ns == CELL_NULL ? 0 : event->start_ns;
    }
    raise_to(clock, event->start_ns);
    self->needs_merge |= self->rows.count > 0 && *clock < self->latest_ns;
    self->latest_ns = self->rows.count == 0 || *clock > self->latest_ns ? *clock : self->latest_ns;
    cell row[WIDTH] = {{*clock}, {(int64_t)arena}};
    memcpy(row + AT_EVENT, event, sizeof *event);
    relation_append(&self->rows, row, 1);
    return true;
}

static void forget_events(void *context) {
    builder *self = context;
    relation_free(&self->rows);
    map_free(&self->clocks);
    self->needs_merge = false;
}

/* The sort is stable, so each arena keeps its own order. */
static bool merge(relation *rows, failure *error) {
    sorter *sorted = sorter_create(rows->pool, WIDTH, 1, 0, error);
    if (sorted == NULL) {
        return false;
    }
    relation_reader reader = {.rows = rows, .consumes = true};
    while (relation_next_chunk(&reader)) {
        sorter_add(sorted, 0, reader.at, (size_t)(reader.end - reader.at) / WIDTH);
    }
    relation_reader_free(&reader);
    relation_free(rows);
    for (const cell *row; (row = sorter_next(sorted)) != NULL;) {
        relation_append(rows, row, 1);
    }
    relation_seal(rows);
    sorter_destroy(sorted);
    return true;
}

static bool add_ends(void *context, cell *rows, size_t count) {
    builder *self = context;
    for (const cell *row = rows; row < rows + count * 2; row += 2) {
        int64_t index = replay_find_arena(&self->run, row[0].integer) - self->run.arenas.items;
        const int64_t *clock = map_find(&self->clocks, index);
        if (clock != NULL) {
            int64_t gone_ns = add_clamped(*clock > row[1].integer ? *clock : row[1].integer, 1);
            self->is_out_of_memory |= !map_set(self->gone, index, gone_ns);
        }
    }
    return true;
}

static bool find_ends(builder *self, trace *opened, failure *error) {
    scan_target target = {.width = 2, .sink = add_ends, .context = self};
    return scan_query(trace_database(opened), "a.id, p.end_ns",
                      "main.arena_identity_rows a JOIN main.process_rows p ON p.id = a.process "
                      "WHERE p.end_ns NOT NULL",
                      &target, error) &&
           (!self->is_out_of_memory || fail_memory(error));
}

int64_t timeline_gone_ns(const timeline *merged, size_t arena_index) {
    const int64_t *gone_ns = map_find(&merged->gone, (int64_t)arena_index);
    return gone_ns ? *gone_ns : CELL_NULL;
}

static bool build(timeline *merged, trace *opened, failure *error) {
    spill *pool = trace_workspace(opened)->pool;
    builder self = {.run = {.restart = forget_events, .divert = add_event},
                    .rows = relation_empty(pool, WIDTH),
                    .gone = &merged->gone};
    self.run.options.context = &self;
    bool done = replay_run(&self.run, opened, error) && find_ends(&self, opened, error);
    relation_seal(&self.rows);
    done = done && (!self.needs_merge || merge(&self.rows, error)) && spill_check(pool, error);
    replay_free(&self.run);
    map_free(&self.clocks);
    if (!done) {
        relation_free(&self.rows);
        return false;
    }
    merged->events = self.rows;
    merged->last_ns = self.latest_ns;
    merged->is_ready = true;
    return true;
}

void timeline_free(timeline *merged) {
    relation_free(&merged->events);
    map_free(&merged->gone);
    free(merged->parents);
}

bool walk_open(walk *self, trace *opened, failure *error) {
    timeline *merged = self->merged = replay_tables_timeline(trace_replay_tables(opened));
    if (!merged->is_ready && !build(merged, opened, error)) {
        return false;
    }
    self->reader = (relation_reader){.rows = &merged->events};
    self->next = relation_next(&self->reader);
    self->now_ns = merged->first_ns = self->next ? walk_next_ns(self) : 0;
    return replay_load(&self->run, opened, error);
}

int64_t walk_next_ns(const walk *self) {
    return self->next[AT_TIME].integer;
}

size_t walk_next_arena(const walk *self) {
    return (size_t)self->next[AT_ARENA].integer;
}

bool walk_step(walk *self) {
    self->position++;
    self->now_ns = walk_next_ns(self);
    self->arena = &self->run.arenas.items[walk_next_arena(self)].state;
    memcpy(&self->event, self->next + AT_EVENT, sizeof self->event);
    self->next = relation_next(&self->reader);
    return arena_apply(self->arena, &self->event, replay_timing(&self->run, self->event.start_ns));
}

bool walk_finish(walk *self, failure *error) {
    bool done = true;
    while (done && self->next != NULL) {
        done = walk_step(self);
    }
    return done && replay_finish(&self->run) && spill_check(self->merged->events.pool, error);
}

void walk_close(walk *self) {
    relation_reader_free(&self->reader);
    replay_free(&self->run);
    self->next = NULL;
}

time_span walk_extent(const walk *self) {
    time_span bounds = window_bounds(self->run.window);
    time_span extent =
        span_overlap((time_span){self->merged->first_ns, self->merged->last_ns}, bounds);
    raise_to(&extent.end_ns, extent.start_ns);
    return extent;
}
