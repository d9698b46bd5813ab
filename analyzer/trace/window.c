#include "analyzer/trace/window.h"

bool window_add(time_window *window, time_span span, time_span bounds) {
    span = span_overlap(span, bounds);
    if (span.start_ns >= span.end_ns) {
        return true;
    }
    size_t count = window->spans.count;
    if (count == 0 || span.start_ns > window->spans.items[count - 1].end_ns) {
        return array_push(&window->spans, span);
    }
    time_span *last = &window->spans.items[count - 1];
    last->end_ns = span.end_ns > last->end_ns ? span.end_ns : last->end_ns;
    return true;
}

size_t window_seek(const time_window *window, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = window->spans.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (window->spans.items[middle].end_ns <= time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool window_contains(const time_window *window, int64_t time_ns) {
    size_t at = window_seek(window, time_ns);
    return at < window->spans.count && window->spans.items[at].start_ns <= time_ns;
}

time_span window_bounds(const time_window *window) {
    if (window->spans.count == 0) {
        return (time_span){0, 0};
    }
    return (time_span){window->spans.items[0].start_ns,
                       window->spans.items[window->spans.count - 1].end_ns};
}

static void sql_in_window(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const time_window *window = sqlite3_user_data(context);
    sqlite3_result_int(context, window->lifted || !window->is_set ||
                                    (sqlite3_value_type(arguments[0]) != SQLITE_NULL &&
                                     window_contains(window, sqlite3_value_int64(arguments[0]))));
}

static void sql_window_from(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    const time_window *window = sqlite3_user_data(context);
    sqlite3_result_int64(context, window->lifted ? -INT64_MAX : window_bounds(window).start_ns);
}

static void sql_window_to(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    const time_window *window = sqlite3_user_data(context);
    sqlite3_result_int64(context, window->lifted ? INT64_MAX : window_bounds(window).end_ns);
}

bool window_register(time_window *window, sqlite3 *database) {
    /* `lifted` never changes while a statement is being stepped, so the bounds are read once. */
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    return !sqlite3_create_function(database, "in_window", 1, flags, window, sql_in_window, 0, 0) &&
           !sqlite3_create_function(database, "window_from", 0, flags, window, sql_window_from, 0,
                                    0) &&
           !sqlite3_create_function(database, "window_to", 0, flags, window, sql_window_to, 0, 0);
}
