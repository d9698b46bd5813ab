/* Chooses a recording's clock and measures its rate. */
#include "recorder/collector/state.h"

#include <string.h>

/* A reading is good to about 10 ns, so this gives the rate to a few parts per million. */
#define BASELINE (3 * MILLISECOND)

/* The tightest of several tries is the one that nothing interrupted. */
static clock_reading read_clocks(bool is_counter) {
    clock_reading best = {.is_counter = is_counter};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 32; attempt++) {
        uint64_t before = read_ticks(is_counter);
        int64_t now = monotonic_ns();
        uint64_t width = read_ticks(is_counter) - before;
        if (width < narrowest) {
            narrowest = width;
            best.ticks = before + width / 2;
            best.monotonic_ns = now;
        }
    }
    best.unix_ns = clock_ns(CLOCK_REALTIME);
    best.unix_ns -= monotonic_ns() - best.monotonic_ns;
    return best;
}

clock_reading calibration_begin(const char *clock_source) {
    return read_clocks(strcmp(clock_source, TRUSTED_CLOCK_SOURCE) == 0);
}

tick_clock calibration_end(const clock_reading *origin) {
    double tick_ns = 1;
    if (origin->is_counter) {
        for (int64_t left = 0; (left = origin->monotonic_ns + BASELINE - monotonic_ns()) > 0;) {
            sleep_ns(left);
        }
        clock_reading now = read_clocks(true);
        tick_ns =
            (double)(now.monotonic_ns - origin->monotonic_ns) / (double)(now.ticks - origin->ticks);
    }
    return (tick_clock){origin->ticks, (int64_t)(tick_ns * 0x1p32), origin->is_counter};
}
