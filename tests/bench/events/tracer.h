/* What events.c asks of a tracer. Each other file here is one tracer. */
#ifndef WARPLOG_TESTS_BENCH_EVENTS_TRACER_H
#define WARPLOG_TESTS_BENCH_EVENTS_TRACER_H

#include <stdint.h>

#define ARENA_BASE UINT64_C(0x7F4200000000)

enum {
    NAME_COUNT = 64
};

extern char names[NAME_COUNT][32];

void tracer_start(uint64_t arena_bytes);
void trace_alloc(uint64_t address, uint64_t bytes, uint32_t name);
void trace_free(uint64_t address);
void trace_begin(uint32_t name);
void trace_end(void);

#endif
