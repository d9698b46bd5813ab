/* Pairs beginnings with ends. A range becomes a row once it has ended, or never can. */
#include "recorder/collector/state.h"

#include <stdio.h>
#include <string.h>

/* Every commit writes all that is open, so a program that leaks ranges must not pile them up. */
enum {
    OPEN_LIMIT = 1 << 18,
    KEPT_DEPTH = 256,
    SPARE_LANES = 1024
};

static lane *lane_at(const source *process, int64_t link) {
    return link ? &process->lanes.items[link - 1] : NULL;
}

static lane *first_lane(const source *process, int64_t thread) {
    const int64_t *link = map_find(&process->first_lanes, thread);
    return link ? lane_at(process, *link) : NULL;
}

lane *find_lane(collector *running, source *process, int64_t thread, int64_t domain) {
    for (lane *nest = first_lane(process, thread); nest; nest = lane_at(process, nest->next)) {
        if (nest->domain == domain) {
            return nest;
        }
    }
    int64_t *first = map_insert(&process->first_lanes, thread);
    if (!check_memory(running, first != NULL && array_push(&process->lanes,
                                                           (lane){thread, domain, *first, {0}}))) {
        return NULL;
    }
    *first = (int64_t)process->lanes.count;
    return lane_at(process, *first);
}

/* The open range of this thread that began next after `after_ns`, in any lane. */
static const range_row *next_open_range(const source *process, int64_t thread, int64_t after_ns) {
    const range_row *next = NULL;
    for (lane *nest = first_lane(process, thread); nest; nest = lane_at(process, nest->next)) {
        for (size_t depth = 0; depth < nest->open.count; depth++) {
            const range_row *range = &nest->open.items[depth];
            if (range->start_ns > after_ns && (next == NULL || range->start_ns < next->start_ns)) {
                next = range;
            }
        }
    }
    return next;
}

int64_t name_open_ranges(store *trace, const source *process, int64_t thread) {
    char path[4096];
    size_t length = 0;
    for (const range_row *range = next_open_range(process, thread, INT64_MIN);
         range != NULL && length < sizeof path;
         range = next_open_range(process, thread, range->start_ns)) {
        length += (size_t)snprintf(path + length, sizeof path - length, "%s%s", length ? "/" : "",
                                   store_name_text(trace, range->name));
    }
    return length > 0 ? store_name(trace, path) : CELL_NULL;
}

static void store_range(collector *running, const range_row *row) {
    if (is_wanted(running, row->start_ns)) {
        store_append(running->trace, TABLE_RANGE_ROWS, row);
    }
}

static void store_ended(collector *running, range_row row, int64_t end_ns) {
    /* Two threads' clock reads are not ordered to the nanosecond. */
    row.duration_ns =
        end_ns > row.start_ns ? (int64_t)((uint64_t)end_ns - (uint64_t)row.start_ns) : 0;
    store_range(running, &row);
}

static void store_unfinished(collector *running, int64_t process, const range_row *row) {
    store_range(running, row);
    problem_row problem = {.process = process, .detail = row->name, .count = 1};
    problem.kind = store_name(running->trace, "unfinished range");
    store_problem_row(running->trace, &problem);
    running->has_changes = true;
}

static void report_lone_end(collector *running, int64_t process) {
    store_problem(running->trace, "unmatched end", process, "its beginning is not in the trace", 1);
}

void lane_push(collector *running, lane *nest, range_row *row) {
    if (nest != NULL) {
        size_t count = nest->open.count;
        if (row->depth == CELL_NULL) {
            row->depth = count > 0 ? (int64_t)((uint64_t)nest->open.items[count - 1].depth + 1) : 0;
        }
        check_memory(running, array_push(&nest->open, *row));
    }
}

void lane_pop(collector *running, source *process, lane *nest, int64_t end_ns) {
    if (nest == NULL || nest->open.count == 0) {
        report_lone_end(running, process->process);
    } else {
        store_ended(running, nest->open.items[--nest->open.count], end_ns);
    }
}

static bool is_start(const half_span *half) {
    return half->row.track != CELL_NULL;
}

static void abandon_span(collector *running, const half_span *half) {
    if (is_start(half)) {
        store_unfinished(running, half->process, &half->row);
    } else {
        report_lone_end(running, half->process);
    }
}

void span_meet(collector *running, const half_span *half) {
    if (half->span == MAP_VACANT) {
        abandon_span(running, half);
        return;
    }
    int64_t *place = map_insert(&running->span_places, half->span);
    if (!check_memory(running, place != NULL)) {
        return;
    }
    if (*place == 0) {
        if (check_memory(running, array_push(&running->spans, *half))) {
            *place = (int64_t)running->spans.count;
        }
        return;
    }
    half_span *other = &running->spans.items[*place - 1];
    if (is_start(half) == is_start(other)) {
        abandon_span(running, half);
        return;
    }
    store_ended(running, is_start(half) ? half->row : other->row,
                is_start(half) ? other->row.start_ns : half->row.start_ns);
    *other = running->spans.items[--running->spans.count];
    *map_find(&running->span_places, other->span) = *place;
    map_remove(&running->span_places, half->span, NULL);
}

/* All but the innermost `kept`. Returns how many that was. */
static size_t abandon_lane(collector *running, const source *process, lane *nest, size_t kept) {
    if (nest->open.count <= kept) {
        return 0;
    }
    size_t outer = nest->open.count - kept;
    for (size_t depth = 0; depth < outer; depth++) {
        store_unfinished(running, process->process, &nest->open.items[depth]);
    }
    memmove(nest->open.items, nest->open.items + outer, kept * sizeof *nest->open.items);
    nest->open.count = kept;
    return outer;
}

void abandon_thread(collector *running, source *process, int64_t thread) {
    for (lane *nest = first_lane(process, thread); nest; nest = lane_at(process, nest->next)) {
        abandon_lane(running, process, nest, 0);
    }
}

void abandon_process(collector *running, source *process) {
    if (process->header != NULL && atomic_exchange(&process->header->owes_gpu_records, 0)) {
        store_problem(running->trace, "GPU records lost at the end", process->process,
                      "the process ended before CUPTI had delivered its last buffers", 1);
        running->has_changes = true;
    }
    for (size_t i = 0; i < process->lanes.count; i++) {
        abandon_lane(running, process, &process->lanes.items[i], 0);
    }
}

void abandon_spans(collector *running) {
    for (size_t i = 0; i < running->spans.count; i++) {
        abandon_span(running, &running->spans.items[i]);
    }
    running->spans.count = 0;
    map_free(&running->span_places);
}

static int by_time(const void *left, const void *right) {
    int64_t first = ((const half_span *)left)->row.start_ns;
    int64_t second = ((const half_span *)right)->row.start_ns;
    return (first > second) - (first < second);
}

static size_t abandon_oldest_spans(collector *running, size_t kept) {
    half_span *spans = running->spans.items;
    size_t oldest = running->spans.count - kept;
    qsort(spans, running->spans.count, sizeof *spans, by_time);
    for (size_t i = 0; i < oldest; i++) {
        abandon_span(running, &spans[i]);
        map_remove(&running->span_places, spans[i].span, NULL);
    }
    for (size_t i = 0; i < kept; i++) {
        spans[i] = spans[oldest + i];
        *map_find(&running->span_places, spans[i].span) = (int64_t)i + 1;
    }
    running->spans.count = kept;
    return oldest;
}

/* Threads come and go, and every commit walks every lane. */
static void forget_empty_lanes(collector *running, source *process) {
    size_t kept = 0;
    map_free(&process->first_lanes);
    for (size_t i = 0; i < process->lanes.count; i++) {
        lane nest = process->lanes.items[i];
        int64_t *first =
            nest.open.count > 0 ? map_insert(&process->first_lanes, nest.thread) : NULL;
        if (first != NULL) {
            nest.next = *first;
            process->lanes.items[kept++] = nest;
            *first = (int64_t)kept;
        } else {
            check_memory(running, nest.open.count == 0);
            array_free(&nest.open);
        }
    }
    process->lanes.count = kept;
}

static size_t limit_lanes(collector *running, source *process) {
    size_t open = 0;
    size_t empty = 0;
    size_t abandoned = 0;
    for (size_t i = 0; i < process->lanes.count; i++) {
        open += process->lanes.items[i].open.count;
        empty += process->lanes.items[i].open.count == 0;
    }
    if (empty > SPARE_LANES) {
        forget_empty_lanes(running, process);
    }
    for (size_t i = 0; open > OPEN_LIMIT && i < process->lanes.count; i++) {
        abandoned += abandon_lane(running, process, &process->lanes.items[i], KEPT_DEPTH);
    }
    return abandoned;
}

void limit_open_ranges(collector *running) {
    size_t abandoned =
        running->spans.count > OPEN_LIMIT ? abandon_oldest_spans(running, OPEN_LIMIT / 2) : 0;
    for (size_t i = 0; i < running->sources.count; i++) {
        abandoned += limit_lanes(running, running->sources.items[i]);
    }
    if (abandoned > 0) {
        store_problem(running->trace, "too many open ranges", CELL_NULL,
                      "the oldest were stored as unfinished; the program may be missing an end",
                      (int64_t)abandoned);
    }
}

void store_open_ranges(collector *running) {
    store_begin_provisional(running->trace, TABLE_RANGE_ROWS);
    for (size_t i = 0; i < running->sources.count; i++) {
        const source *process = running->sources.items[i];
        for (size_t j = 0; j < process->lanes.count; j++) {
            const lane *nest = &process->lanes.items[j];
            for (size_t depth = 0; depth < nest->open.count; depth++) {
                store_range(running, &nest->open.items[depth]);
            }
        }
    }
    for (size_t i = 0; i < running->spans.count; i++) {
        if (is_start(&running->spans.items[i])) {
            store_range(running, &running->spans.items[i].row);
        }
    }
}
