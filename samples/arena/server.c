/* The built-in workload. Caches of many sizes come and go at random, which fragments the arena. */
#include "workloads.h"

enum {
    LAYERS = 8,
    SESSIONS = 48
};

typedef struct {
    allocator *arena;
    uint64_t random;
    block *caches[SESSIONS];
    warplog_name admit, compute, respond;
    warplog_name cache, activations, history;
} server;

static uint64_t random_below(server *self, uint64_t limit) {
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    return (self->random >> 33) % limit;
}

static bool open_session(server *self, block **cache) {
    *cache = allocator_alloc(self->arena, 4 * KIB + random_below(self, 200 * KIB), self->cache);
    return *cache != NULL;
}

/* A new session takes the place of an old one. */
static bool admit(server *self, warplog_run run) {
    warplog_stage_begin(run, self->admit);
    block **cache = &self->caches[random_below(self, SESSIONS)];
    allocator_free(self->arena, *cache);
    bool fits = open_session(self, cache);
    warplog_stage_end();
    return fits;
}

/* Scratch memory is never freed block by block: one rollback drops it all. */
static bool compute(server *self, warplog_run run) {
    warplog_stage_begin(run, self->compute);
    checkpoint before = allocator_checkpoint(self->arena);
    bool fits = true;
    for (int layer = 0; fits && layer < LAYERS / 2; layer++) {
        uint64_t bytes = 32 * KIB + random_below(self, 512 * KIB);
        fits = allocator_alloc(self->arena, bytes, self->activations) != NULL;
    }
    allocator_rollback(self->arena, before);
    warplog_stage_end();
    return fits;
}

static bool respond(server *self, warplog_run run, uint64_t leaked_bytes) {
    warplog_stage_begin(run, self->respond);
    bool fits = leaked_bytes == 0 || allocator_alloc(self->arena, leaked_bytes, self->history);
    warplog_stage_end();
    return fits;
}

bool serve(allocator *arena, const server_options *options) {
    server self = {.arena = arena,
                   .admit = warplog_intern("admit"),
                   .compute = warplog_intern("compute"),
                   .respond = warplog_intern("respond"),
                   .cache = warplog_intern("session cache"),
                   .activations = warplog_intern("activations"),
                   .history = warplog_intern("history")};
    warplog_name pipeline = warplog_intern("serve");
    warplog_name weights = warplog_intern("weights");

    bool fits = true;
    for (int layer = 0; fits && layer < LAYERS; layer++) {
        fits = allocator_alloc(arena, 384 * KIB, weights) != NULL;
    }
    for (int session = 0; fits && session < SESSIONS; session++) {
        fits = open_session(&self, &self.caches[session]);
    }
    for (uint64_t step = 1; fits && step <= options->steps; step++) {
        warplog_run run = warplog_pipeline_begin(pipeline);
        warplog_pipeline_number(run, (int64_t)step);
        fits =
            admit(&self, run) && compute(&self, run) && respond(&self, run, options->leaked_bytes);
        if (options->compact_every > 0 && step % options->compact_every == 0) {
            allocator_compact(arena);
        }
        warplog_pipeline_end(run);
    }
    return fits;
}
