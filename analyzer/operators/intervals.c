/* Union and intersection of intervals by key, cut to the time filters. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

/* An operand's intervals in order of key and time, merged where they overlap or touch. */
typedef struct {
    sorter *sorted;
    size_t keys;
    time_span bounds;
    const cell *ahead;
    cell key[MAX_COLUMNS];
    time_span span;
} interval_stream;

typedef struct {
    relation *rows;
    const time_window *window; /* NULL where nothing is cut */
    size_t keys;
    cell row[MAX_COLUMNS]; /* the last one written: key, start_ns, duration_ns, before_ns */
} interval_writer;

/* Rows of key, start and duration go on as key, start and end, unless they can't matter. */
static bool add_intervals(void *context, int worker, const cell *rows, size_t count) {
    const interval_stream *stream = context;
    size_t keys = stream->keys;
    bool wanted = true;
    for (const cell *row = rows; wanted && row < rows + count * (keys + 2); row += keys + 2) {
        int64_t start = row[keys].integer;
        int64_t end = add_clamped(start, row[keys + 1].integer);
        if (start != CELL_NULL && row[keys + 1].integer > 0 && start < stream->bounds.end_ns &&
            end > stream->bounds.start_ns) {
            cell interval[MAX_COLUMNS];
            copy_cells(interval, row, keys + 1);
            interval[keys + 1].integer = end;
            wanted = sorter_add(stream->sorted, worker, interval, 1);
        }
    }
    return wanted;
}

static bool stream_open(operation *job, const operand *in, const interval_writer *writer,
                        interval_stream *stream, failure *error) {
    source input = in->input;
    input.history = true;
    stream->keys = writer->keys;
    stream->bounds =
        writer->window ? window_bounds(writer->window) : (time_span){INT64_MIN, INT64_MAX};
    stream->sorted = sorter_create(job->pool, input.count, input.count - 1, 0, error);
    if (stream->sorted == NULL || !source_read(job->opened, &input, add_intervals, stream, error)) {
        return false;
    }
    stream->ahead = sorter_next(stream->sorted);
    return true;
}

static bool stream_next(interval_stream *stream) {
    const cell *row = stream->ahead;
    size_t keys = stream->keys;
    if (row == NULL) {
        return false;
    }
    copy_cells(stream->key, row, keys);
    stream->span = (time_span){row[keys].integer, row[keys + 1].integer};
    while ((row = sorter_next(stream->sorted)) != NULL &&
           row[keys].integer <= stream->span.end_ns && compare_cells(row, stream->key, keys) == 0) {
        if (row[keys + 1].integer > stream->span.end_ns) {
            stream->span.end_ns = row[keys + 1].integer;
        }
    }
    stream->ahead = row;
    return true;
}

static void write_piece(interval_writer *writer, const cell *key, time_span span) {
    if (span.start_ns >= span.end_ns) {
        return;
    }
    cell *times = writer->row + writer->keys;
    bool same_key = compare_cells(writer->row, key, writer->keys) == 0;
    times[2].integer = same_key ? add_clamped(times[2].integer, times[1].integer) : 0;
    times[1].integer = add_clamped(span.end_ns, -span.start_ns);
    times[0].integer = span.start_ns;
    copy_cells(writer->row, key, writer->keys);
    relation_append(writer->rows, writer->row, 1);
}

static void write_interval(interval_writer *writer, const cell *key, time_span span) {
    const time_window *window = writer->window;
    if (window == NULL) {
        write_piece(writer, key, span);
        return;
    }
    for (size_t at = window_seek(window, span.start_ns);
         at < window->spans.count && window->spans.items[at].start_ns < span.end_ns; at++) {
        write_piece(writer, key, span_overlap(span, window->spans.items[at]));
    }
}

static bool writer_open(operation *job, interval_writer *writer, failure *error) {
    const time_window *window = trace_window(job->opened);
    *writer =
        (interval_writer){.rows = &job->out[0].rows,
                          .window = window->is_set && !job->in[0].input.history ? window : NULL,
                          .keys = (size_t)job->in[0].count[FIELD_BY]};
    return result_add_field(job->out, job->in, FIELD_BY, "", error) &&
           result_add(job->out, "start_ns", COLUMN_INTEGER, error) &&
           result_add(job->out, "duration_ns", COLUMN_INTEGER, error) &&
           result_add(job->out, "before_ns", COLUMN_INTEGER, error);
}

bool operator_union(operation *job, failure *error) {
    interval_writer writer;
    interval_stream stream = {0};
    bool opened =
        writer_open(job, &writer, error) && stream_open(job, job->in, &writer, &stream, error);
    while (opened && stream_next(&stream)) {
        write_interval(&writer, stream.key, stream.span);
    }
    sorter_destroy(stream.sorted);
    return opened;
}

bool operator_intersect(operation *job, failure *error) {
    interval_writer writer;
    interval_stream left = {0};
    interval_stream right = {0};
    bool opened = writer_open(job, &writer, error) &&
                  stream_open(job, &job->in[0], &writer, &left, error) &&
                  stream_open(job, &job->in[1], &writer, &right, error);
    for (bool more = opened && stream_next(&left) && stream_next(&right); more;) {
        int order = compare_cells(left.key, right.key, writer.keys);
        if (order == 0) {
            write_interval(&writer, left.key, span_overlap(left.span, right.span));
            order = left.span.end_ns < right.span.end_ns ? -1 : 1;
        }
        more = stream_next(order < 0 ? &left : &right);
    }
    sorter_destroy(left.sorted);
    sorter_destroy(right.sorted);
    return opened;
}
