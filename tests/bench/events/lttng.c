#include "tests/bench/events/tracer.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/events/lttng_points.h"

#include <stdlib.h>

void tracer_start(uint64_t arena_bytes) {
    (void)arena_bytes;
    if (!lttng_ust_tracepoint_enabled(bench, alloc)) {
        abort(); /* it would measure a branch */
    }
}

void trace_alloc(uint64_t address, uint64_t bytes, uint32_t name) {
    lttng_ust_tracepoint(bench, alloc, 1, address, bytes, name);
}

void trace_free(uint64_t address) {
    lttng_ust_tracepoint(bench, free, 1, address);
}

void trace_begin(uint32_t name) {
    lttng_ust_tracepoint(bench, begin, 1, name);
}

void trace_end(void) {
    lttng_ust_tracepoint(bench, end);
}
