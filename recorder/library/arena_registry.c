/* The arena calls whose effect outlives a recording: creating, destroying and reserving. */
#include "recorder/library/arenas.h"
#include "recorder/library/library.h"
#include "recorder/library/segments.h"

#include <stdio.h>

enum {
    ARENA_LIMIT = 1 << 20,
    ARENA_NAME_LIMIT = 1024
};

_Static_assert((int)WARPLOG_PAGED == ARENA_LAYOUT_PAGED &&
                   (int)WARPLOG_OPAQUE == ARENA_LAYOUT_OPAQUE,
               "layouts are stored as they come");

arena_table arenas;

static void define(const arena_entry *entry) {
    arena_state state = entry->generation == current_generation() ? ARENA_NEW : ARENA_IN_USE;
    const int64_t words[] = {trace_device(entry->device),
                             (int64_t)atomic_load(&entry->next_sequence),
                             entry->is_destroyed ? ARENA_DESTROYED : state};
    process_spool_define(record_head(DEFINE_ARENA, entry->layout, entry->name, 4), words,
                         sizeof words);
}

static void emit_capacity(warplog_arena arena, uint64_t bytes) {
    emit_arena_event(arena, ARENA_ACTION_CAPACITY, ARENA_BYTES,
                     (arena_event){.address = NOT_GIVEN, .bytes = bytes});
}

void arenas_define_all(void) {
    for (warplog_arena arena = 1; find_arena(arena) != NULL; arena++) {
        const arena_entry *entry = find_arena(arena);
        define(entry);
        segments_emit_all(arena);
        if (entry->capacity != CELL_NULL) {
            emit_capacity(arena, (uint64_t)entry->capacity);
        }
    }
}

static warplog_arena add_arena(warplog_name name, int device, warplog_layout layout) {
    /* Address space for all of them at once, so that events can read the table without the lock. */
    static region table;
    uint32_t count = atomic_load(&arenas.count);
    if (count == ARENA_LIMIT || !region_reserve(&table, ARENA_LIMIT * sizeof(arena_entry))) {
        return 0;
    }
    if (count == 0) {
        arenas.entries = table.bytes;
    }
    arenas.entries[count] = (arena_entry){.capacity = CELL_NULL,
                                          .name = name,
                                          .device = device,
                                          .layout = layout,
                                          .generation = current_generation(),
                                          .next_of_name = *name_first_arena(name)};
    *name_first_arena(name) = count + 1;
    define(&arenas.entries[count]);
    atomic_store(&arenas.count, count + 1);
    return count + 1;
}

static warplog_arena find_by_name(warplog_name name, int device) {
    warplog_arena arena = *name_first_arena(name);
    while (arena != 0 && find_arena(arena)->device != device) {
        arena = find_arena(arena)->next_of_name;
    }
    return arena;
}

static warplog_arena create(const char *text, int device, warplog_layout layout) {
    for (unsigned copy = 1;; copy++) {
        char numbered[ARENA_NAME_LIMIT + 16];
        snprintf(numbered, sizeof numbered, "%.*s #%u", ARENA_NAME_LIMIT, text, copy);
        warplog_name name = warplog_intern(copy == 1 ? text : numbered);
        if (name == 0) {
            return 0;
        }
        warplog_arena arena = find_by_name(name, device);
        arena_entry *entry = find_arena(arena);
        if (entry == NULL) {
            return add_arena(name, device, layout);
        }
        if (entry->is_destroyed && entry->layout == layout) {
            entry->is_destroyed = false;
            entry->generation = current_generation();
            return arena;
        }
    }
}

warplog_arena warplog_arena_create_with_layout(const char *name, int device,
                                               warplog_layout layout) {
    library_lock();
    warplog_arena arena = create(name ? name : "arena", device < 0 ? WARPLOG_HOST : device,
                                 (unsigned)layout <= WARPLOG_OPAQUE ? layout : WARPLOG_OPAQUE);
    if (is_recording()) {
        process_spool_ensure();
        if (arena == 0) {
            warplog_problem(warplog_intern("unrecorded arenas"),
                            warplog_intern("too many arenas, or no memory for another"), 1);
        }
    }
    library_unlock();
    return arena;
}

warplog_arena warplog_arena_create(const char *name, int device) {
    return warplog_arena_create_with_layout(name, device, WARPLOG_CONTIGUOUS);
}

/* The event comes first, because a process's first event also records what is remembered. */
static void change_holdings(warplog_arena arena, unsigned action, uint64_t address,
                            uint64_t bytes) {
    library_lock();
    emit_arena_event(arena, action, ARENA_BYTES, (arena_event){.address = address, .bytes = bytes});
    arena_entry *entry = find_arena(arena);
    if (entry != NULL && !tables_are_torn) {
        switch (action) {
        case ARENA_ACTION_RELEASE:
            segments_forget(arena, address);
            break;
        case ARENA_ACTION_CAPACITY:
            entry->capacity = (int64_t)bytes;
            break;
        case ARENA_ACTION_DESTROY:
            segments_forget_all(arena);
            entry->capacity = CELL_NULL;
            entry->is_destroyed = true;
            break;
        default:
            segments_remember(arena, address, bytes);
        }
    }
    library_unlock();
}

void warplog_arena_reserve(warplog_arena arena, uint64_t address, uint64_t bytes) {
    change_holdings(arena, ARENA_ACTION_RESERVE, address, bytes);
}

void warplog_arena_resize(warplog_arena arena, uint64_t address, uint64_t bytes) {
    change_holdings(arena, ARENA_ACTION_RESIZE, address, bytes);
}

void warplog_arena_release(warplog_arena arena, uint64_t address) {
    change_holdings(arena, ARENA_ACTION_RELEASE, address, NOT_GIVEN);
}

void warplog_arena_set_capacity(warplog_arena arena, uint64_t bytes) {
    change_holdings(arena, ARENA_ACTION_CAPACITY, NOT_GIVEN, bytes);
}

void warplog_arena_destroy(warplog_arena arena) {
    change_holdings(arena, ARENA_ACTION_DESTROY, NOT_GIVEN, NOT_GIVEN);
}
