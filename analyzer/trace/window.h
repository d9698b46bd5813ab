/* The times that the filters choose, and the SQL functions that tell of them:
 *
 *     in_window(time)            whether a row that starts then is chosen
 *     window_from(), window_to() the window's bounds, which are far off where it has none
 */
#ifndef WARPLOG_ANALYZER_TRACE_WINDOW_H
#define WARPLOG_ANALYZER_TRACE_WINDOW_H

#include "base/array.h"

#include <sqlite3.h>
#include <stdint.h>

/* From `start_ns` up to but not including `end_ns`. */
typedef struct {
    int64_t start_ns, end_ns;
} time_span;

/* Ends no later than it starts where there is none. */
static inline time_span span_overlap(time_span left, time_span right) {
    return (time_span){left.start_ns > right.start_ns ? left.start_ns : right.start_ns,
                       left.end_ns < right.end_ns ? left.end_ns : right.end_ns};
}

typedef struct {
    ARRAY(time_span) spans; /* in order and apart; one endless span without time filters */
    bool is_set;            /* whether there is a time filter */
    bool lifted;            /* while set, SQL sees no time filter */
} time_window;

/* Adds the part of `span` within `bounds`. Spans come in order of start. False if out of memory. */
bool window_add(time_window *window, time_span span, time_span bounds);
/* The position of the first span that ends after `time_ns`, or the number of spans. */
size_t window_seek(const time_window *window, int64_t time_ns);
bool window_contains(const time_window *window, int64_t time_ns);
/* From the start of the first span to the end of the last. */
time_span window_bounds(const time_window *window);

bool window_register(time_window *window, sqlite3 *database);

#endif
