#include "recorder/spool/capture.h"

static uint32_t span_count(uint64_t state) {
    return state >> 32 < CAPTURE_SPAN_LIMIT ? (uint32_t)(state >> 32) : CAPTURE_SPAN_LIMIT;
}

void capture_enter_range(capture_state *capture, int64_t now_ns) {
    uint64_t state = atomic_load(&capture->span_state);
    bool begins = false;
    do {
        begins = (uint32_t)state == 0 && span_count(state) < CAPTURE_SPAN_LIMIT;
    } while (!atomic_compare_exchange_weak(&capture->span_state, &state,
                                           state + 1 + ((uint64_t)begins << 32)));
    if (begins) {
        atomic_store(&capture->spans[span_count(state)].begin_ns, now_ns);
    }
}

void capture_leave_range(capture_state *capture, int64_t now_ns) {
    uint64_t state = atomic_fetch_sub(&capture->span_state, 1);
    uint32_t count = span_count(state);
    if ((uint32_t)state == 1 && count > 0 && count < CAPTURE_SPAN_LIMIT) {
        atomic_store(&capture->spans[count - 1].end_ns, now_ns);
    }
}

static bool is_in_a_span(const capture_state *capture, int64_t time_ns) {
    uint32_t begun = 0;
    for (uint32_t end = span_count(atomic_load(&capture->span_state)); begun < end;) {
        uint32_t middle = (begun + end) / 2;
        int64_t begin_ns = atomic_load(&capture->spans[middle].begin_ns);
        if (begin_ns != 0 && begin_ns <= time_ns) {
            begun = middle + 1;
        } else {
            end = middle;
        }
    }
    int64_t end_ns = begun > 0 ? atomic_load(&capture->spans[begun - 1].end_ns) : 0;
    return begun > 0 && (end_ns == 0 || time_ns < end_ns);
}

/* The duration counts from when the window first opens. */
static int64_t closing_time(const capture_state *capture) {
    const capture_settings *settings = &capture->settings;
    int64_t opened_ns = atomic_load(&capture->spans[0].begin_ns);
    int64_t closing_ns = 0;
    if (settings->duration_ns == 0 || (settings->range[0] != '\0' && opened_ns == 0) ||
        __builtin_add_overflow(opened_ns > settings->delay_ns ? opened_ns : settings->delay_ns,
                               settings->duration_ns, &closing_ns)) {
        return INT64_MAX;
    }
    return closing_ns;
}

bool capture_is_open(const capture_state *capture, int64_t time_ns) {
    const capture_settings *settings = &capture->settings;
    return (settings->delay_ns == 0 || time_ns >= settings->delay_ns) &&
           time_ns < closing_time(capture) &&
           (settings->range[0] == '\0' || is_in_a_span(capture, time_ns));
}

bool capture_has_opened(const capture_state *capture, int64_t now_ns) {
    return now_ns >= capture->settings.delay_ns &&
           (capture->settings.range[0] == '\0' || atomic_load(&capture->span_state) != 0);
}

int64_t capture_next_deadline(const capture_state *capture, int64_t now_ns) {
    if (now_ns < capture->settings.delay_ns) {
        return capture->settings.delay_ns;
    }
    int64_t closing_ns = closing_time(capture);
    return now_ns < closing_ns ? closing_ns : INT64_MAX;
}

int capture_number_device(capture_state *capture, int ordinal, uint64_t key) {
    for (int number = 0; number < CAPTURE_DEVICE_LIMIT; number++) {
        if (atomic_load(&capture->device_keys[number]) == key) {
            return number;
        }
    }
    for (int step = 0; step < CAPTURE_DEVICE_LIMIT; step++) {
        int number = (ordinal + step) % CAPTURE_DEVICE_LIMIT;
        uint64_t holder = 0;
        if (atomic_compare_exchange_strong(&capture->device_keys[number], &holder, key) ||
            holder == key) {
            return number;
        }
    }
    return ordinal;
}
