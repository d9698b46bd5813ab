/* Live bytes, reserved bytes and fragmentation in slices of time, for each arena and for all the
 * arenas of a device together. A slice keeps its extremes, so no peak falls between two rows. */
#include "analyzer/memory/memory.h"

static const char names[] = "arena device slice start_ns peak_ns position live_bytes lowest_bytes "
                            "reserved_bytes fragmentation~";

typedef struct {
    int64_t time_ns, position, live, reserved;
    int64_t detail; /* decides between moments with equal live bytes */
    double fragmentation;
} moment;

typedef struct {
    int64_t arena, device; /* the first is null for a device's total */
    int64_t slice;         /* -1 before the first moment */
    moment last, peak;
    int64_t lowest;
} series;

typedef struct {
    series own;
    moment now;        /* after the latest event */
    size_t total;      /* its device's place in `totals` */
    size_t parent;     /* the nearest chosen one */
    int64_t live;      /* as last added to the total */
    int64_t inner;     /* `footprint` of the arenas directly inside */
    int64_t footprint; /* what it adds to `inner` of its parent, or to the total */
    int64_t reserved;
    bool is_chosen, is_gone;
} tracked;

typedef struct {
    int64_t time_ns;
    size_t arena;
} departure;

typedef struct {
    walk mine;
    slicing slices;
    relation rows;
    tracked *arenas;
    ARRAY(tracked) totals;
    ARRAY(departure) departures; /* those still to come, the next one last */
} survey;

static void write_slice(survey *self, const series *line) {
    int64_t start_ns = slicing_start(&self->slices, line->slice);
    const time_window *window = self->mine.run.window;
    size_t next = window_seek(window, start_ns);
    if (next == window->spans.count ||
        window->spans.items[next].start_ns >= slicing_start(&self->slices, line->slice + 1)) {
        return; /* between two stretches of --within */
    }
    const moment *peak = &line->peak;
    cell row[] = {{line->arena},
                  {line->device},
                  {line->slice},
                  {start_ns},
                  {peak->time_ns > start_ns ? peak->time_ns : start_ns},
                  {peak->position},
                  {peak->live},
                  {line->lowest},
                  {peak->reserved},
                  real_to_cell(peak->fragmentation)};
    relation_append(&self->rows, row, 1);
}

/* Each slice begins as the one before it ended. */
static void advance(survey *self, series *line, int64_t slice) {
    for (; line->slice >= 0 && line->slice < slice; line->slice++) {
        write_slice(self, line);
        line->peak = line->last;
        line->lowest = line->last.live;
    }
}

static void observe(survey *self, series *line, moment seen) {
    int64_t slice = slicing_index(&self->slices, seen.time_ns);
    if (line->slice < 0 || seen.time_ns < self->slices.start_ns) {
        *line = (series){line->arena, line->device, slice, seen, seen, seen.live};
    }
    advance(self, line, slice);
    moment *peak = &line->peak;
    int64_t reserved = seen.reserved > peak->reserved ? seen.reserved : peak->reserved;
    double fragmentation = fmax(seen.fragmentation, peak->fragmentation);
    if (seen.live > peak->live || (seen.live == peak->live && seen.detail > peak->detail)) {
        *peak = seen;
    }
    peak->reserved = reserved;
    peak->fragmentation = fragmentation;
    line->lowest = seen.live < line->lowest ? seen.live : line->lowest;
    line->last = seen;
}

static void observe_arena(void *context, const arena_state *arena) {
    survey *self = context;
    tracked *own = &self->arenas[replay_index(&self->mine.run, arena)];
    if (own->is_chosen && !own->is_gone && arena->ordinal > 0) {
        moment seen = own->now;
        seen.live = arena->live_bytes;
        seen.reserved = arena_capacity(arena);
        seen.fragmentation =
            arena->in_cycle ? own->own.last.fragmentation : arena_fragmentation(arena);
        observe(self, &own->own, seen);
    }
}

static void replace_term(int64_t *sum, int64_t *term, int64_t value) {
    *sum = add_clamped(*sum, value - *term);
    *term = value;
}

/* An arena inside another adds nothing to the total, unless it holds more than that one does. */
static void update_total(survey *self, size_t index) {
    tracked *own = &self->arenas[index];
    moment *total = &self->totals.items[own->total].now;
    replace_term(&total->detail, &own->live, own->is_gone ? 0 : self->mine.arena->live_bytes);
    for (;; index = own->parent) {
        own = &self->arenas[index];
        int64_t footprint = own->inner > own->live ? own->inner : own->live;
        if (own->parent == NO_PARENT) {
            int64_t capacity = own->is_gone ? 0 : self->mine.run.arenas.items[index].state.capacity;
            replace_term(&total->live, &own->footprint, footprint);
            replace_term(&total->reserved, &own->reserved,
                         capacity > footprint ? capacity : footprint);
            return;
        }
        replace_term(&self->arenas[own->parent].inner, &own->footprint, footprint);
    }
}

static void observe_total(survey *self, tracked *total) {
    if (total->now.position > 0) {
        observe(self, &total->own, total->now);
    }
}

/* The memory of a process that has ended is free again, though no event says so. */
static void depart(survey *self, departure left) {
    arena_timing timing = replay_timing(&self->mine.run, left.time_ns);
    if (timing == ARENA_FUTURE) {
        return;
    }
    tracked *own = &self->arenas[left.arena];
    tracked *total = &self->totals.items[own->total];
    const arena_state *arena = &self->mine.run.arenas.items[left.arena].state;
    observe_arena(self, arena);
    if (timing == ARENA_SELECTED) {
        observe_total(self, total);
    }
    own->is_gone = true;
    update_total(self, left.arena);
    total->now.time_ns = left.time_ns;
    total->now.position = self->mine.position;
    observe(self, &own->own,
            (moment){.time_ns = left.time_ns,
                     .position = self->mine.position,
                     .reserved = arena_capacity(arena) == CELL_NULL ? CELL_NULL : 0,
                     .fragmentation = NAN});
    if (timing == ARENA_SELECTED) {
        observe_total(self, total);
    }
}

static void depart_until(survey *self, int64_t time_ns) {
    while (self->departures.count > 0 &&
           self->departures.items[self->departures.count - 1].time_ns <= time_ns) {
        depart(self, self->departures.items[--self->departures.count]);
    }
}

static int latest_first(const void *left, const void *right) {
    int64_t one = ((const departure *)left)->time_ns;
    int64_t other = ((const departure *)right)->time_ns;
    return (one < other) - (one > other);
}

static bool list_departures(survey *self) {
    for (size_t index = 0; index < self->mine.run.arenas.count; index++) {
        departure left = {timeline_gone_ns(self->mine.merged, index), index};
        if (self->arenas[index].is_chosen && left.time_ns != CELL_NULL &&
            !array_push(&self->departures, left)) {
            return false;
        }
    }
    if (self->departures.count > 1) {
        qsort(self->departures.items, self->departures.count, sizeof(departure), latest_first);
    }
    return true;
}

static bool step(survey *self) {
    walk *mine = &self->mine;
    depart_until(self, walk_next_ns(mine));
    size_t index = walk_next_arena(mine);
    tracked *own = &self->arenas[index];
    if (!own->is_chosen) {
        return walk_step(mine);
    }
    tracked *total = &self->totals.items[own->total];
    arena_timing timing = replay_timing(&mine->run, walk_next_ns(mine));
    if (timing == ARENA_SELECTED) {
        observe_total(self, total); /* what the window opens on */
    }
    bool done = walk_step(mine);
    own->now = (moment){.time_ns = mine->now_ns, .position = mine->position};
    if (timing != ARENA_FUTURE) {
        update_total(self, index);
        total->now.time_ns = mine->now_ns;
        total->now.position = mine->position;
    }
    if (timing == ARENA_SELECTED) {
        observe_total(self, total);
    }
    return done;
}

static bool prepare(survey *self, const memory_request *request, const size_t *parents) {
    const replay *run = &self->mine.run;
    self->arenas = calloc(run->arenas.count + 1, sizeof *self->arenas);
    map places = {0};
    bool done = self->arenas != NULL;
    for (size_t index = 0; done && index < run->arenas.count; index++) {
        const arena_state *arena = &run->arenas.items[index].state;
        int64_t device = arena->identity.device;
        int64_t *place = map_insert(&places, device == CELL_NULL ? -1 : device);
        if (place != NULL && *place == 0 &&
            array_push(&self->totals, (tracked){.own = {CELL_NULL, device, .slice = -1},
                                                .now.fragmentation = NAN})) {
            *place = (int64_t)self->totals.count;
        }
        size_t parent = parents[index];
        while (parent != NO_PARENT && !memory_chooses(request, &run->arenas.items[parent].state)) {
            parent = parents[parent];
        }
        done = place != NULL && *place != 0;
        self->arenas[index] = (tracked){.own = {arena->identity.id, device, .slice = -1},
                                        .total = done ? (size_t)*place - 1 : 0,
                                        .parent = parent,
                                        .is_chosen = memory_chooses(request, arena)};
    }
    map_free(&places);
    return done;
}

const char *memory_levels(const memory_request *request, failure *error) {
    survey self = {.rows = memory_table_begin(request, names)};
    self.mine.run.options = (arena_options){
        .fragmentation = request->fragmentation, .context = &self, .observed = observe_arena};
    const size_t *parents = memory_parents(request->opened, error);
    bool done = parents != NULL && walk_open(&self.mine, request->opened, error) &&
                prepare(&self, request, parents) && list_departures(&self);
    if (done) {
        time_span extent = walk_extent(&self.mine);
        raise_to(&extent.start_ns, request->from_ns);
        raise_to(&extent.end_ns, extent.start_ns);
        self.slices = slicing_of(extent, request->slices);
    }
    while (done && self.mine.next != NULL) {
        done = step(&self);
    }
    if (done) {
        depart_until(&self, self.slices.start_ns); /* a window may open after the last event */
    }
    done = done && walk_finish(&self.mine, error);
    for (size_t index = 0; done && index < self.totals.count; index++) {
        observe_total(&self, &self.totals.items[index]);
        advance(&self, &self.totals.items[index].own, self.slices.count);
    }
    for (size_t index = 0; done && index < self.mine.run.arenas.count; index++) {
        advance(&self, &self.arenas[index].own, self.slices.count);
    }
    free(self.arenas);
    array_free(&self.totals);
    array_free(&self.departures);
    walk_close(&self.mine);
    return memory_table_end(request, names, &self.rows, done, error);
}
