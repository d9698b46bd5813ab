/* The arena calls that keep no state in the process. */
#include "recorder/library/arenas.h"

void report_unknown_arena(warplog_arena arena) {
    if (arena != 0) {
        warplog_problem(warplog_intern("ignored calls"),
                        warplog_intern("a handle that is not an arena"), 1);
    }
}

/* Apart, so that requests without stacks save no registers for it. */
__attribute__((cold, noinline)) static void emit_with_stack(warplog_arena arena, unsigned action,
                                                            uint64_t address, uint64_t bytes,
                                                            uint64_t tag, const uint64_t *details) {
    uint64_t labels = (uint64_t)stack_here() << 32 | tag;
    emit_arena_event(arena, action, ARENA_STREAM,
                     (arena_event){address, bytes, labels, details ? details[0] : NOT_GIVEN,
                                   details ? details[1] : NOT_GIVEN});
}

void warplog_arena_alloc(warplog_arena arena, uint64_t address, uint64_t bytes, warplog_name tag) {
    if (is_recording() && captures_stacks()) {
        emit_with_stack(arena, ARENA_ACTION_ALLOC, address, bytes, tag, NULL);
        return;
    }
    emit_arena_event(arena, ARENA_ACTION_ALLOC, ARENA_LABELS,
                     (arena_event){.address = address, .bytes = bytes, .labels = tag});
}

void warplog_arena_alloc_detailed(warplog_arena arena, uint64_t address, uint64_t bytes,
                                  warplog_name tag, uint64_t requested_bytes, int64_t stream) {
    if (is_recording() && captures_stacks()) {
        emit_with_stack(arena, ARENA_ACTION_ALLOC, address, bytes, tag,
                        (const uint64_t[]){requested_bytes, (uint64_t)stream});
        return;
    }
    emit_arena_event(arena, ARENA_ACTION_ALLOC, ARENA_STREAM,
                     (arena_event){address, bytes, tag, requested_bytes, (uint64_t)stream});
}

void warplog_arena_free(warplog_arena arena, uint64_t address) {
    emit_arena_event(arena, ARENA_ACTION_FREE, ARENA_ADDRESS, (arena_event){.address = address});
}

void warplog_arena_fail(warplog_arena arena, uint64_t bytes, warplog_name tag) {
    emit_with_stack(arena, ARENA_ACTION_FAIL, NOT_GIVEN, bytes, tag, NULL);
}

void warplog_arena_reset(warplog_arena arena) {
    emit_arena_event(arena, ARENA_ACTION_RESET, ARENA_SEQUENCE, BARE_EVENT);
}

warplog_checkpoint warplog_arena_checkpoint(warplog_arena arena) {
    return emit_arena_event(arena, ARENA_ACTION_CHECKPOINT, ARENA_SEQUENCE, BARE_EVENT);
}

void warplog_arena_rollback(warplog_arena arena, warplog_checkpoint checkpoint) {
    arena_event event = BARE_EVENT;
    event.detail = checkpoint ? checkpoint - 1 : NOT_GIVEN;
    emit_arena_event(arena, ARENA_ACTION_ROLLBACK, ARENA_DETAIL, event);
}

void warplog_defrag_begin(warplog_arena arena, warplog_name strategy) {
    arena_event event = BARE_EVENT;
    event.labels = strategy;
    emit_arena_event(arena, ARENA_ACTION_DEFRAG_BEGIN, ARENA_LABELS, event);
}

void warplog_defrag_move(warplog_arena arena, uint64_t from, uint64_t to) {
    emit_arena_event(arena, ARENA_ACTION_MOVE, ARENA_DETAIL,
                     (arena_event){.address = from, .bytes = NOT_GIVEN, .detail = to});
}

void warplog_defrag_end(warplog_arena arena, bool succeeded) {
    arena_event event = BARE_EVENT;
    event.detail = succeeded;
    emit_arena_event(arena, ARENA_ACTION_DEFRAG_END, ARENA_DETAIL, event);
}
