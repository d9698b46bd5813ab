#ifndef WARPLOG_BASE_CLOCK_H
#define WARPLOG_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t monotonic_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_from_ns(int64_t nanoseconds) {
    return (struct timespec){.tv_sec = nanoseconds / SECOND, .tv_nsec = nanoseconds % SECOND};
}

static inline void sleep_ns(int64_t nanoseconds) {
    struct timespec pause = timespec_from_ns(nanoseconds);
    nanosleep(&pause, NULL);
}

#endif
