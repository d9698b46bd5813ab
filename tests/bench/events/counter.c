/* The floor under any tracer: an event only reads the cycle counter. */
#include "tests/bench/events/tracer.h"

#include "recorder/spool/ticks.h"

static _Thread_local volatile uint64_t ticks;

void tracer_start(uint64_t arena_bytes) {
    (void)arena_bytes;
}

void trace_alloc(uint64_t address, uint64_t bytes, uint32_t name) {
    (void)bytes, (void)name;
    trace_free(address);
}

void trace_free(uint64_t address) {
    (void)address;
    trace_end();
}

void trace_begin(uint32_t name) {
    (void)name;
    trace_end();
}

void trace_end(void) {
    ticks = read_cycle_counter();
}
