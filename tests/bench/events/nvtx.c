/* NVTX has ranges only. */
#include "tests/bench/events/tracer.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

void tracer_start(uint64_t arena_bytes) {
    (void)arena_bytes;
}

void trace_alloc(uint64_t address, uint64_t bytes, uint32_t name) {
    (void)bytes, (void)name;
    trace_free(address);
}

void trace_free(uint64_t address) {
    (void)address;
    abort();
}

void trace_begin(uint32_t name) {
    nvtxRangePushA(names[name]);
}

void trace_end(void) {
    nvtxRangePop();
}
