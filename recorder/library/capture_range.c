#include "recorder/library/capture_range.h"

#include "base/array.h"

#include <errno.h>
#include <warplog.h>

void (*_Atomic capture_range_listener)(void);

/* The lane in which this thread pushed the range, and how many pops it takes to leave. */
static _Thread_local struct {
    uint64_t lane;
    uint32_t depth;
} pushed __attribute__((tls_model("initial-exec")));

/* Those that end on any thread. With this many open at once, another adds nothing. */
static _Atomic uint64_t open_spans[64];

void capture_range_cross(bool enters) {
    int saved_errno = errno;
    (enters ? capture_enter_range : capture_leave_range)(&current_control()->capture,
                                                         warplog_now());
    void (*listener)(void) = atomic_load(&capture_range_listener);
    if (listener != NULL) {
        listener();
    }
    errno = saved_errno;
}

static uint64_t lane_of(unsigned track_kind, uint32_t domain) {
    return track_kind == TRACK_KIND_STAGE ? UINT64_MAX : domain;
}

static bool replace_span(uint64_t before, uint64_t after) {
    for (size_t i = 0; i < COUNT_OF(open_spans); i++) {
        uint64_t expected = before;
        if (atomic_load(&open_spans[i]) == before &&
            atomic_compare_exchange_strong(&open_spans[i], &expected, after)) {
            return true;
        }
    }
    return false;
}

void capture_range_begin(record_kind kind, unsigned track_kind, uint32_t name, const char *text,
                         uint32_t domain, uint64_t span) {
    bool matches = text ? strcmp(text, current_control()->capture.settings.range) == 0
                        : name == atomic_load(&recording.watched_range);
    if (kind == RECORD_PUSH && pushed.depth > 0) {
        pushed.depth += pushed.lane == lane_of(track_kind, domain);
    } else if (kind == RECORD_PUSH && matches) {
        pushed.lane = lane_of(track_kind, domain);
        pushed.depth = 1;
        capture_range_cross(true);
    } else if (kind == RECORD_START && matches && replace_span(0, span)) {
        capture_range_cross(true);
    }
}

void capture_range_pop(unsigned track_kind, uint32_t domain) {
    if (pushed.depth > 0 && pushed.lane == lane_of(track_kind, domain) && --pushed.depth == 0) {
        capture_range_cross(false);
    }
}

void capture_range_end(uint64_t span) {
    if (span != 0 && replace_span(span, 0)) {
        capture_range_cross(false);
    }
}

void capture_range_forget(void) {
    pushed.depth = 0;
    for (size_t i = 0; i < COUNT_OF(open_spans); i++) {
        atomic_store(&open_spans[i], 0);
    }
}
