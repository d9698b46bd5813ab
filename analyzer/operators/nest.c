/* Range nesting: one sweep over ranges and points in order of key and time, with a stack of the
 * ranges that are open. A range that outlasts the one it began in takes that one's place, since it
 * is the innermost from then on; so each range on the stack lies wholly within the one below. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

/* A range's result row has these after its key, and then its other fields. */
enum {
    OUT_START,
    OUT_DURATION,
    OUT_DEPTH,
    OUT_SELF,
    OUT_FIXED
};

typedef struct {
    operation *job;
    size_t keys, width;
    size_t keep_at, outermost_at, sums_at, sum_count; /* in a result row */
    cell key[MAX_COLUMNS];
    int64_t now;      /* self time is charged up to here */
    cell_array stack; /* for each open range its result row, its parent fields, and its end */
    size_t stride;
} nesting;

static cell *top(const nesting *state) {
    return state->stack.count ? state->stack.items + state->stack.count - state->stride : NULL;
}

static int64_t end_of(const nesting *state, const cell *frame) {
    return frame[state->stride - 1].integer;
}

static void add_sums(const nesting *state, cell *sums, const cell *terms) {
    const operand *points = &state->job->in[1];
    for (size_t i = 0; i < state->sum_count; i++) {
        add_term(&sums[i], terms[i],
                 points->columns.columns[(size_t)points->first[FIELD_SUM] + i].role);
    }
}

static void pop(nesting *state) {
    cell *frame = top(state);
    state->stack.count -= state->stride;
    cell *parent = top(state);
    cell *self = &frame[state->keys + OUT_SELF];
    if (parent != NULL) {
        add_sums(state, parent + state->sums_at, frame + state->sums_at);
    }
    if (frame[state->keys + OUT_DURATION].integer == CELL_NULL) {
        if (parent != NULL) { /* a range of unknown length takes no time from its parent */
            add_term(&parent[state->keys + OUT_SELF], *self, COLUMN_INTEGER);
        }
        self->integer = CELL_NULL;
    }
    relation_append(&state->job->out[0].rows, frame, 1);
}

/* Moves the sweep to `time`, closing the ranges that end at `last_end` or before. */
static void advance(nesting *state, int64_t time, int64_t last_end) {
    for (cell *frame = NULL; (frame = top(state)) != NULL; pop(state)) {
        int64_t until = end_of(state, frame) < time ? end_of(state, frame) : time;
        int64_t *self = &frame[state->keys + OUT_SELF].integer;
        *self = add_clamped(*self, add_clamped(until, -state->now));
        state->now = until;
        if (end_of(state, frame) > last_end) {
            break;
        }
    }
    state->now = time;
}

static void enter_key(nesting *state, const cell *row) {
    if (compare_cells(row, state->key, state->keys) != 0) {
        advance(state, INT64_MAX, INT64_MAX);
        copy_cells(state->key, row, state->keys);
    }
}

static void inherit(const nesting *state, cell *frame, const cell *parent) {
    const operand *ranges = &state->job->in[0];
    size_t parent_at = state->outermost_at + (size_t)ranges->count[FIELD_OUTERMOST];
    for (size_t i = state->outermost_at; i < parent_at; i++) {
        frame[i] = parent[i].integer == CELL_NULL ? frame[i] : parent[i];
    }
    copy_cells(frame + parent_at, parent + state->width, (size_t)ranges->count[FIELD_PARENT]);
    frame[state->keys + OUT_DEPTH].integer = parent[state->keys + OUT_DEPTH].integer + 1;
}

static void open_range(nesting *state, const cell *row) {
    const operand *ranges = &state->job->in[0];
    int64_t start = row[state->keys].integer;
    int64_t duration = row[state->keys + 1].integer;
    if (start == CELL_NULL) {
        return;
    }
    int64_t end = duration > 0 ? add_clamped(start, duration) : start;
    advance(state, start, duration == CELL_NULL ? start : end - 1);
    cell *frame = cell_array_extend(&state->stack, state->stride, state->job->pool);
    if (frame == NULL) {
        return;
    }
    const cell *parent = state->stack.count > state->stride ? frame - state->stride : NULL;
    if (duration == CELL_NULL) {
        end = parent ? end_of(state, parent) : INT64_MAX;
    }
    copy_cells(frame, row, state->keys + OUT_DEPTH);
    frame[state->keys + OUT_DEPTH].integer = frame[state->keys + OUT_SELF].integer = 0;
    cell *next = put_field(frame + state->keep_at, ranges, FIELD_KEEP, row);
    next = put_field(next, ranges, FIELD_OUTERMOST, row);
    while (next < frame + state->width) {
        (next++)->integer = CELL_NULL;
    }
    put_field(next, ranges, FIELD_PARENT, row)->integer = end;
    if (parent != NULL) {
        inherit(state, frame, parent);
    }
}

static void place_point(nesting *state, const cell *row) {
    const operand *points = &state->job->in[1];
    int64_t time = row[state->keys].integer;
    cell *frame = NULL;
    if (time != CELL_NULL) {
        advance(state, time, time);
        frame = top(state);
    }
    cell placed[MAX_COLUMNS];
    size_t own = (size_t)points->input.count;
    copy_cells(placed, row, own);
    for (size_t i = own; i < state->job->out[1].rows.width; i++) {
        placed[i] = frame ? frame[state->keep_at + i - own] : (cell){CELL_NULL};
    }
    relation_append(&state->job->out[1].rows, placed, 1);
    if (frame != NULL) {
        add_sums(state, frame + state->sums_at, row + points->first[FIELD_SUM]);
        add_sums(state, frame + state->sums_at + state->sum_count, row + points->first[FIELD_SUM]);
    }
}

static void sweep(nesting *state, sorter *ranges, sorter *points) {
    const cell *range = sorter_next(ranges);
    const cell *point = points ? sorter_next(points) : NULL;
    while (range != NULL || point != NULL) {
        if (range && (point == NULL || compare_cells(range, point, state->keys + 1) <= 0)) {
            enter_key(state, range);
            open_range(state, range);
            range = sorter_next(ranges);
        } else {
            enter_key(state, point);
            place_point(state, point);
            point = sorter_next(points);
        }
    }
    advance(state, INT64_MAX, INT64_MAX);
}

static bool describe_ranges(operation *job, failure *error) {
    static const char *const fixed[OUT_FIXED] = {"start_ns", "duration_ns", "depth", "self_ns"};
    result *out = &job->out[0];
    bool done = result_add_field(out, &job->in[0], FIELD_BY, "", error);
    for (int i = 0; done && i < OUT_FIXED; i++) {
        done = result_add(out, fixed[i], COLUMN_INTEGER, error);
    }
    return done && result_add_field(out, &job->in[0], FIELD_KEEP, "", error) &&
           result_add_field(out, &job->in[0], FIELD_OUTERMOST, "", error) &&
           result_add_field(out, &job->in[0], FIELD_PARENT, "parent_", error) &&
           result_add_field(out, &job->in[1], FIELD_SUM, "", error) &&
           result_add_field(out, &job->in[1], FIELD_SUM, "self_", error);
}

static bool describe_points(operation *job, failure *error) {
    result *out = &job->out[1];
    return result_add_field(out, &job->in[1], FIELD_BY, "", error) &&
           result_add(out, "start_ns", COLUMN_INTEGER, error) &&
           result_add_field(out, &job->in[1], FIELD_KEEP, "", error) &&
           result_add_field(out, &job->in[1], FIELD_SUM, "", error) &&
           result_add_field(out, &job->in[0], FIELD_KEEP, "range_", error) &&
           result_add_field(out, &job->in[0], FIELD_OUTERMOST, "range_", error);
}

bool operator_nest(operation *job, failure *error) {
    const operand *in = &job->in[0];
    bool has_points = job->in[1].input.from != NULL;
    if (!describe_ranges(job, error) || (has_points && !describe_points(job, error))) {
        return false;
    }
    int keys = in->count[FIELD_BY];
    nesting state = {.job = job, .keys = (size_t)keys, .width = job->out[0].rows.width};
    state.keep_at = state.keys + OUT_FIXED;
    state.outermost_at = state.keep_at + (size_t)in->count[FIELD_KEEP];
    state.sum_count = (size_t)job->in[1].count[FIELD_SUM];
    state.sums_at = state.width - 2 * state.sum_count;
    state.stride = state.width + (size_t)in->count[FIELD_PARENT] + 1;

    /* Of ranges that start together, the longer is the outer. */
    sorter *ranges = sort_source(job->opened, &in->input, keys + 2 + in->count[FIELD_TIE],
                                 1U << in->first[FIELD_DURATION], error);
    sorter *points = ranges && has_points
                         ? sort_source(job->opened, &job->in[1].input, keys + 1, 0, error)
                         : NULL;
    bool done = ranges != NULL && (points != NULL || !has_points);
    if (done) {
        sweep(&state, ranges, points);
    }
    array_free(&state.stack);
    sorter_destroy(ranges);
    sorter_destroy(points);
    return done;
}
