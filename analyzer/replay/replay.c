#include "analyzer/replay/replay.h"

#include "analyzer/operators/sort.h"

#include <string.h>

enum {
    DEFAULT_REORDER_ROWS = 1 << 20,
    EVENT_WIDTH = sizeof(arena_row) / sizeof(cell),
    SORT_KEYS = 2
};

/* The sort keys come first. */
#define STORED(column) (offsetof(arena_row, column) / sizeof(cell))
static const int event_columns[EVENT_WIDTH] = {STORED(sequence), STORED(start_ns), STORED(track),
                                               STORED(action),   STORED(address),  STORED(bytes),
                                               STORED(detail),   STORED(tag),      STORED(stack)};

static arena_row event_of(const cell *row) {
    return (arena_row){.sequence = row[0].integer,
                       .start_ns = row[1].integer,
                       .track = row[2].integer,
                       .action = row[3].integer,
                       .address = row[4].integer,
                       .bytes = row[5].integer,
                       .detail = row[6].integer,
                       .tag = row[7].integer,
                       .stack = row[8].integer};
}

typedef struct {
    replay *run;
    trace *opened;
    reorder_output output;
    replay_arena *arena; /* of the row in hand */
    sorter *sorted;
    bool stopped, needs_sort;
} feed;

/* ---- Arenas and their tracks ---- */

static bool add_arenas(void *context, cell *rows, size_t count) {
    feed *self = context;
    replay *run = self->run;
    self->stopped = !array_reserve(&run->arenas, run->arenas.count + count);
    for (size_t index = 0; !self->stopped && index < count; index++) {
        arena_identity_row identity;
        memcpy(&identity, (char *)rows + index * sizeof identity, sizeof identity);
        replay_arena *arena = &run->arenas.items[run->arenas.count++];
        arena->queue = (reorder_queue){0};
        arena_init(&arena->state, &identity, &run->options);
    }
    return !self->stopped;
}

static int compare_arenas(const void *wanted, const void *arena) {
    int64_t one = *(const int64_t *)wanted;
    int64_t other = ((const replay_arena *)arena)->state.identity.id;
    return (one > other) - (one < other);
}

replay_arena *replay_find_arena(const replay *run, int64_t id) {
    return run->arenas.count == 0 ? NULL
                                  : bsearch(&id, run->arenas.items, run->arenas.count,
                                            sizeof(replay_arena), compare_arenas);
}

static bool add_tracks(void *context, cell *rows, size_t count) {
    feed *self = context;
    replay *run = self->run;
    for (const cell *row = rows; !self->stopped && row < rows + count * 4; row += 4) {
        replay_track track = {row[1].integer, row[2].integer,
                              replay_find_arena(run, row[3].integer)};
        if (track.arena != NULL && row[0].integer != CELL_NULL) {
            self->stopped =
                !map_set(&run->track_positions, row[0].integer, (int64_t)run->tracks.count) ||
                !array_push(&run->tracks, track);
        }
    }
    return !self->stopped;
}

const replay_track *replay_find_track(const replay *run, int64_t track) {
    const int64_t *position = map_find(&run->track_positions, track);
    return position ? &run->tracks.items[*position] : NULL;
}

static bool scan(feed *self, const char *columns, int width, const char *from,
                 bool (*sink)(void *, cell *, size_t), failure *error) {
    scan_target target = {.width = width, .sink = sink, .context = self};
    return scan_query(trace_database(self->opened), columns, from, &target, error) &&
           !self->stopped;
}

bool replay_load(replay *run, trace *opened, failure *error) {
    feed self = {.run = run, .opened = opened};
    run->window = trace_window(opened);
    run->window_end_ns = window_bounds(run->window).end_ns;
    (void)fail_memory(error); /* unless something says otherwise */
    return scan(&self, "id, process, device, name, layout, partial", 6, "main.arena_identity_rows",
                add_arenas, error) &&
           (run->arenas.count == 0 ||
            scan(&self, "id, process, thread, arena", 4, "main.track_rows WHERE arena NOT NULL",
                 add_tracks, error));
}

/* ---- Events ---- */

static bool scan_events(feed *self, bool (*sink)(void *, cell *, size_t), failure *error) {
    scan_target target = {.width = EVENT_WIDTH, .sink = sink, .context = self};
    return scan_table(trace_database(self->opened), TABLE_ARENA_ROWS, event_columns, SCAN_ALL_ROWS,
                      &target, error) &&
           !self->stopped;
}

arena_timing replay_timing(const replay *run, int64_t time_ns) {
    if (!run->window->is_set || window_contains(run->window, time_ns)) {
        return ARENA_SELECTED;
    }
    return time_ns >= run->window_end_ns ? ARENA_FUTURE : ARENA_HISTORY;
}

static bool apply(void *context, const arena_row *event) {
    feed *self = context;
    replay *run = self->run;
    if (run->divert != NULL) {
        return run->divert(run->options.context, (size_t)(self->arena - run->arenas.items), event);
    }
    return arena_apply(&self->arena->state, event, replay_timing(run, event->start_ns));
}

static bool find_arena(feed *self, const arena_row *event) {
    const replay_track *track = replay_find_track(self->run, event->track);
    self->arena = track ? track->arena : NULL;
    return track != NULL;
}

static bool reorder_events(void *context, cell *rows, size_t count) {
    feed *self = context;
    for (size_t index = 0; index < count; index++) {
        arena_row event = event_of(rows + index * EVENT_WIDTH);
        if (!find_arena(self, &event)) {
            continue;
        }
        if (reorder_is_too_late(&self->arena->queue, &event)) {
            self->needs_sort = true;
            return false;
        }
        if (!reorder_add(&self->arena->queue, &event, &self->output)) {
            self->stopped = true;
            return false;
        }
    }
    return true;
}

static bool replay_as_stored(feed *self, failure *error) {
    replay *run = self->run;
    size_t spare_rows = run->reorder_rows ? run->reorder_rows : DEFAULT_REORDER_ROWS;
    self->output = (reorder_output){spare_rows, apply, self};
    bool done = scan_events(self, reorder_events, error);
    for (size_t index = 0; done && !self->needs_sort && index < run->arenas.count; index++) {
        self->arena = &run->arenas.items[index];
        done = reorder_drain(&self->arena->queue, &self->output);
        reorder_free(&self->arena->queue);
    }
    return done;
}

static bool sort_events(void *context, cell *rows, size_t count) {
    return sorter_add(((feed *)context)->sorted, 0, rows, count);
}

static bool replay_sorted(feed *self, failure *error) {
    spill *pool = trace_workspace(self->opened)->pool;
    self->sorted = sorter_create(pool, EVENT_WIDTH, SORT_KEYS, 0, error);
    bool done = self->sorted != NULL && scan_events(self, sort_events, error);
    for (const cell *row; done && (row = sorter_next(self->sorted)) != NULL;) {
        arena_row event = event_of(row);
        done = !find_arena(self, &event) || apply(self, &event);
    }
    sorter_destroy(self->sorted);
    return spill_check(pool, error) && done;
}

static void start_again(replay *run) {
    for (size_t index = 0; index < run->arenas.count; index++) {
        replay_arena *arena = &run->arenas.items[index];
        arena_identity_row identity = arena->state.identity;
        reorder_free(&arena->queue);
        arena_free(&arena->state);
        arena_init(&arena->state, &identity, &run->options);
    }
    run->restart(run->options.context);
}

bool replay_run(replay *run, trace *opened, failure *error) {
    feed self = {.run = run, .opened = opened};
    bool done = replay_load(run, opened, error);
    if (!done || run->arenas.count == 0) {
        return done;
    }
    done = replay_as_stored(&self, error);
    if (done && self.needs_sort) {
        start_again(run);
        done = replay_sorted(&self, error);
    }
    return done && replay_finish(run);
}

bool replay_finish(replay *run) {
    bool done = true;
    for (size_t index = 0; done && index < run->arenas.count; index++) {
        done = arena_finish(&run->arenas.items[index].state);
    }
    return done;
}

void replay_free(replay *run) {
    for (size_t index = 0; index < run->arenas.count; index++) {
        reorder_free(&run->arenas.items[index].queue);
        arena_free(&run->arenas.items[index].state);
    }
    array_free(&run->arenas);
    array_free(&run->tracks);
    map_free(&run->track_positions);
}
