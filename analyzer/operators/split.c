/* Cuts intervals wherever the innermost range around them changes: one sweep over both in order of
 * key and time. Of the ranges that are open, the one that began last is the innermost. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

/* Rows of an operand, in which the duration has been replaced by the end. */
typedef struct {
    const operand *in;
    size_t width;
    cell_array cells;
} open_rows;

typedef struct {
    operation *job;
    size_t keys;
    cell key[MAX_COLUMNS];
    open_rows intervals; /* each starts where its last piece ended */
    open_rows ranges;    /* a stack; each ends before the one below */
    size_t retire_at;    /* the cells of intervals at which to look for those that have ended */
} splitting;

static const cell *innermost(const splitting *state) {
    const open_rows *ranges = &state->ranges;
    return ranges->cells.count ? ranges->cells.items + ranges->cells.count - ranges->width : NULL;
}

static int64_t end_of(const splitting *state, const cell *row) {
    return row[state->keys + 1].integer;
}

static void write_piece(const splitting *state, cell *interval, int64_t end) {
    int64_t *start = &interval[state->keys].integer;
    if (end > *start) {
        cell piece[MAX_COLUMNS];
        copy_cells(piece, interval, state->intervals.width);
        piece[state->keys + 1].integer = add_clamped(end, -*start);
        put_field(piece + state->intervals.width, state->ranges.in, FIELD_KEEP, innermost(state));
        relation_append(&state->job->out[0].rows, piece, 1);
        *start = end;
    }
}

/* Writes the last piece of each interval that has ended and, if `cuts`, a piece of each other. */
static void write_pieces(splitting *state, int64_t time, bool cuts) {
    open_rows *open = &state->intervals;
    size_t kept = 0;
    for (size_t at = 0; at < open->cells.count; at += open->width) {
        cell *interval = open->cells.items + at;
        if (end_of(state, interval) <= time) {
            write_piece(state, interval, end_of(state, interval));
            continue;
        }
        if (cuts) {
            write_piece(state, interval, time);
        }
        copy_cells(open->cells.items + kept, interval, open->width);
        kept += open->width;
    }
    open->cells.count = kept;
    state->retire_at = 2 * kept;
}

static void close_ranges(splitting *state, int64_t time) {
    for (const cell *range = NULL; (range = innermost(state)) && end_of(state, range) <= time;) {
        write_pieces(state, end_of(state, range), true);
        state->ranges.cells.count -= state->ranges.width;
    }
}

static void end_key(splitting *state) {
    close_ranges(state, INT64_MAX);
    write_pieces(state, INT64_MAX, true);
}

static void push(splitting *state, open_rows *open, const cell *row, int64_t end) {
    cell *held = cell_array_extend(&open->cells, open->width, state->job->pool);
    if (held != NULL) {
        copy_cells(held, row, open->width);
        held[state->keys + 1].integer = end;
    }
}

static void open_range(splitting *state, const cell *row, int64_t start, int64_t duration) {
    const cell *outer = innermost(state);
    int64_t end = outer ? end_of(state, outer) : INT64_MAX;
    if (duration != CELL_NULL) {
        end = add_clamped(start, duration);
    }
    write_pieces(state, start, true);
    while ((outer = innermost(state)) != NULL && end_of(state, outer) <= end) {
        state->ranges.cells.count -= state->ranges.width;
    }
    push(state, &state->ranges, row, end);
}

static void take(splitting *state, const cell *row, bool is_range) {
    int64_t start = row[state->keys].integer;
    int64_t duration = row[state->keys + 1].integer;
    if (start == CELL_NULL || (duration <= 0 && !(is_range && duration == CELL_NULL))) {
        return;
    }
    if (compare_cells(row, state->key, state->keys) != 0) {
        end_key(state);
        copy_cells(state->key, row, state->keys);
    }
    close_ranges(state, start);
    if (is_range) {
        open_range(state, row, start, duration);
        return;
    }
    if (state->intervals.cells.count >= state->retire_at) {
        write_pieces(state, start, false);
    }
    push(state, &state->intervals, row, add_clamped(start, duration));
}

static void sweep(splitting *state, sorter *intervals, sorter *ranges) {
    const cell *interval = sorter_next(intervals);
    const cell *range = sorter_next(ranges);
    while (interval != NULL || (range != NULL && state->intervals.cells.count > 0)) {
        if (range && (interval == NULL || compare_cells(range, interval, state->keys + 1) <= 0)) {
            take(state, range, true);
            range = sorter_next(ranges);
        } else {
            take(state, interval, false);
            interval = sorter_next(intervals);
        }
    }
    end_key(state);
}

bool operator_split(operation *job, failure *error) {
    const operand *in = job->in;
    if (!result_add_field(job->out, &in[0], FIELD_BY, "", error) ||
        !result_add(job->out, "start_ns", COLUMN_INTEGER, error) ||
        !result_add(job->out, "duration_ns", COLUMN_INTEGER, error) ||
        !result_add_field(job->out, &in[0], FIELD_KEEP, "", error) ||
        !result_add_field(job->out, &in[1], FIELD_KEEP, "", error)) {
        return false;
    }
    int keys = in[0].count[FIELD_BY];
    splitting state = {.job = job,
                       .keys = (size_t)keys,
                       .intervals = {.in = &in[0], .width = (size_t)in[0].input.count},
                       .ranges = {.in = &in[1], .width = (size_t)in[1].input.count}};
    sorter *intervals = sort_source(job->opened, &in[0].input, keys + 1, 0, error);
    /* Of ranges that start together, the longer is the outer. */
    sorter *ranges = intervals
                         ? sort_source(job->opened, &in[1].input, keys + 2 + in[1].count[FIELD_TIE],
                                       1U << in[1].first[FIELD_DURATION], error)
                         : NULL;
    if (ranges != NULL) {
        sweep(&state, intervals, ranges);
    }
    array_free(&state.intervals.cells);
    array_free(&state.ranges.cells);
    sorter_destroy(intervals);
    sorter_destroy(ranges);
    return ranges != NULL;
}
