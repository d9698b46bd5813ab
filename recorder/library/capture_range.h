/* Notices the range that `warplog record --capture-range` named. Call only while recording, and
 * only if watches_ranges(). */
#ifndef WARPLOG_RECORDER_LIBRARY_CAPTURE_RANGE_H
#define WARPLOG_RECORDER_LIBRARY_CAPTURE_RANGE_H

#include "recorder/library/emit.h"

#pragma GCC visibility push(hidden)

/* Unless NULL, called on the thread that has just entered or left the range. */
extern void (*_Atomic capture_range_listener)(void);

/* As emit_beginning, emit_pop and emit_end take them. */
void capture_range_begin(record_kind kind, unsigned track_kind, uint32_t name, const char *text,
                         uint32_t domain, uint64_t span) __attribute__((cold));
void capture_range_pop(unsigned track_kind, uint32_t domain) __attribute__((cold));
void capture_range_end(uint64_t span) __attribute__((cold));
/* For a range that is no range of ours: cudaProfilerStart and cudaProfilerStop. */
void capture_range_cross(bool enters);
/* In a forked child, whose parent will leave the ranges that it is in. */
void capture_range_forget(void);

#pragma GCC visibility pop

static inline bool watches_ranges(void) {
    return __builtin_expect(atomic_load_explicit(&recording.watched_range, memory_order_relaxed),
                            0) != 0;
}

#endif
