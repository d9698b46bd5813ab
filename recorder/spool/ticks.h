/* A recording's clock: the cycle counter where the kernel trusts it, else CLOCK_MONOTONIC. Its rate
 * is fixed when recording starts, so every process and any recovery convert ticks alike. */
#ifndef WARPLOG_RECORDER_SPOOL_TICKS_H
#define WARPLOG_RECORDER_SPOOL_TICKS_H

#include "base/clock.h"

#include <stdbool.h>

typedef struct {
    uint64_t origin; /* the tick at time 0 */
    int64_t scale;   /* nanoseconds per tick, times 2^32 */
    uint64_t is_counter;
} tick_clock;

#if defined(__x86_64__)
#define TRUSTED_CLOCK_SOURCE "tsc"
static inline uint64_t read_cycle_counter(void) {
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define TRUSTED_CLOCK_SOURCE "arch_sys_counter"
static inline uint64_t read_cycle_counter(void) {
    uint64_t count = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}
#else
#error "warplog runs on x86-64 and AArch64"
#endif

static inline uint64_t read_ticks(bool is_counter) {
    return __builtin_expect(is_counter, 1) ? read_cycle_counter() : (uint64_t)monotonic_ns();
}

static inline int64_t ticks_to_ns(const tick_clock *clock, uint64_t ticks) {
    __extension__ typedef __int128 wide;
    return (int64_t)((wide)(int64_t)(ticks - clock->origin) * clock->scale >> 32);
}

#endif
