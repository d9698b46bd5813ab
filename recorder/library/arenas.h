/* Arena events, for the C API and for sources that watch an allocator. */
#ifndef WARPLOG_RECORDER_LIBRARY_ARENAS_H
#define WARPLOG_RECORDER_LIBRARY_ARENAS_H

#include "recorder/library/emit.h"

#include <warplog.h>

/* A cache line each, so that threads with arenas of their own share nothing. */
typedef struct {
    _Alignas(64) _Atomic uint64_t next_sequence;
    /* The rest belongs to arena_registry.c. */
    int64_t capacity; /* of an opaque arena, or CELL_NULL */
    warplog_name name;
    int device;
    warplog_layout layout;
    uint32_t generation; /* in which it was created */
    warplog_arena next_of_name;
    uint32_t first_segment;
    bool is_destroyed;
} arena_entry;

typedef struct {
    arena_entry *entries; /* never moves; a handle is an index plus one */
    _Atomic uint32_t count;
} arena_table;

extern arena_table arenas __attribute__((visibility("hidden")));

static inline arena_entry *find_arena(warplog_arena arena) {
    return arena - 1 < atomic_load_explicit(&arenas.count, memory_order_acquire)
               ? &arenas.entries[arena - 1]
               : NULL;
}

/* In the order of arena_word. */
typedef struct {
    uint64_t address, bytes, labels, detail, stream;
} arena_event;

#define NOT_GIVEN ((uint64_t)CELL_NULL)
#define BARE_EVENT ((arena_event){NOT_GIVEN, NOT_GIVEN, 0, NOT_GIVEN, NOT_GIVEN})

void report_unknown_arena(warplog_arena arena) __attribute__((cold));

/* Records `event` up to and including the word `last`. Returns its sequence plus one, or 0. */
static inline __attribute__((always_inline)) uint64_t
emit_arena_event(warplog_arena arena, unsigned action, arena_word last, arena_event event) {
    if (!is_recording()) {
        return 0;
    }
    arena_entry *entry = find_arena(arena);
    if (entry == NULL) {
        report_unknown_arena(arena);
        return 0;
    }
    record_slot slot;
    bool has_room = record_begin(&slot, RECORD_ARENA, action, arena, (size_t)last + 1);
    /* A dropped event takes a number too: the gap tells replay what it can't rely on. */
    uint64_t sequence = atomic_fetch_add_explicit(&entry->next_sequence, 1, memory_order_relaxed);
    if (has_room) {
        const uint64_t words[] = {event.address, event.bytes, event.labels, event.detail,
                                  event.stream};
        slot.words[ARENA_TICKS] = now_ticks();
        slot.words[ARENA_SEQUENCE] = sequence;
        for (unsigned word = ARENA_ADDRESS; word <= last; word++) {
            slot.words[word] = words[word - ARENA_ADDRESS];
        }
        record_publish(slot);
    }
    return sequence + 1;
}

#endif
