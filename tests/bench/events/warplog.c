#include "tests/bench/events/tracer.h"

#include <warplog.h>

static warplog_name interned[NAME_COUNT];
static warplog_arena arena;
static warplog_run run;

void tracer_start(uint64_t arena_bytes) {
    for (int i = 0; i < NAME_COUNT; i++) {
        interned[i] = warplog_intern(names[i]);
    }
    arena = warplog_arena_create("pool", 0);
    warplog_arena_reserve(arena, ARENA_BASE, arena_bytes);
    run = warplog_pipeline_begin(warplog_intern("work"));
    warplog_pipeline_end(run);
}

void trace_alloc(uint64_t address, uint64_t bytes, uint32_t name) {
    warplog_arena_alloc(arena, address, bytes, interned[name]);
}

void trace_free(uint64_t address) {
    warplog_arena_free(arena, address);
}

void trace_begin(uint32_t name) {
    warplog_stage_begin(run, interned[name]);
}

void trace_end(void) {
    warplog_stage_end();
}
