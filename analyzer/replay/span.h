/* Ranges of addresses, with arithmetic that can't overflow. */
#ifndef WARPLOG_ANALYZER_REPLAY_SPAN_H
#define WARPLOG_ANALYZER_REPLAY_SPAN_H

#include <stdint.h>

typedef struct {
    uint64_t start, end;
} span;

static inline uint64_t lower(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static inline uint64_t higher(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

static inline span span_of(uint64_t start, int64_t bytes) {
    return (span){start, start + lower((uint64_t)bytes, UINT64_MAX - start)};
}

static inline void raise_to(int64_t *highest, int64_t value) {
    *highest = value > *highest ? value : *highest;
}

/* Ends no later than it starts where there is none. */
static inline span span_within(span range, span bounds) {
    return (span){higher(range.start, bounds.start), lower(range.end, bounds.end)};
}

static inline uint64_t span_bytes(span range) {
    return range.end > range.start ? range.end - range.start : 0;
}

#endif
