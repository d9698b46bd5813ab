/* Memory events as arenas. The driver does not show its layout, so all of them are opaque. */
#include "analyzer/import/nsys/reader.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    START,
    GLOBAL_PID,
    DEVICE,
    FAMILY, /* the arena's name, but for a pool's number */
    POOL,
    ACTION,
    ADDRESS,
    BYTES,
    VARIABLE,
    STREAM,
    CALLER,
    CAPACITY
};

/* The arena whose events are being read. */
typedef struct {
    int64_t process, device, family, pool;
    int64_t number; /* among the pools of its process and device, from 1 */
    int64_t id, sequence, capacity;
} current_arena;

static void select_arena(nsys_reader *reader, sqlite3_stmt *row, current_arena *arena) {
    int64_t global_id = nsys_integer(row, GLOBAL_PID);
    current_arena next = {.process = nsys_process(reader, global_id),
                          .device = nsys_device(reader, global_id, nsys_integer(row, DEVICE)),
                          .family = nsys_text_name(reader, row, FAMILY),
                          .pool = nsys_integer(row, POOL),
                          .capacity = CELL_NULL};
    bool is_sibling = arena->process == next.process && arena->device == next.device &&
                      arena->family == next.family;
    if (is_sibling && arena->pool == next.pool) {
        return;
    }
    next.number = is_sibling ? arena->number + 1 : 1;
    arena_identity_row identity = {.process = next.process,
                                   .device = next.device,
                                   .name = next.family,
                                   .layout = ARENA_LAYOUT_OPAQUE,
                                   .partial = nsys_integer(row, ACTION) == ARENA_ACTION_INHERIT};
    if (next.pool != 0) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s %" PRId64,
                       store_name_text(reader->trace, next.family), next.number);
        identity.name = store_name(reader->trace, name);
    }
    next.id = store_arena(reader->trace, &identity);
    *arena = next;
}

static void append(nsys_reader *reader, current_arena *arena, arena_row *event) {
    event->sequence = arena->sequence++;
    store_append(reader->trace, TABLE_ARENA_ROWS, event);
}

static void set_capacity(nsys_reader *reader, current_arena *arena, const arena_row *cause,
                         int64_t capacity) {
    if (capacity >= 0 && capacity != arena->capacity) {
        arena_row event = ARENA_ROW_EMPTY;
        event.track = cause->track;
        event.start_ns = cause->start_ns;
        event.action = ARENA_ACTION_CAPACITY;
        event.bytes = arena->capacity = capacity;
        append(reader, arena, &event);
    }
}

static void add_event(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    current_arena *arena = state;
    arena_row event = ARENA_ROW_EMPTY;
    event.start_ns = nsys_time(reader, row, START);
    event.action = nsys_integer(row, ACTION);
    event.address = nsys_integer(row, ADDRESS);
    bool adds_block = event.action == ARENA_ACTION_ALLOC || event.action == ARENA_ACTION_INHERIT;
    if (adds_block) {
        event.bytes = nsys_integer(row, BYTES);
        event.tag =
            sqlite3_column_bytes(row, VARIABLE) ? nsys_text_name(reader, row, VARIABLE) : CELL_NULL;
    }
    if (event.start_ns == CELL_NULL ||
        (adds_block && (event.bytes < 0 || event.address == CELL_NULL))) {
        nsys_count_unusable(reader);
        return;
    }
    select_arena(reader, row, arena);
    track_row track = nsys_thread_track(reader, nsys_integer(row, CALLER));
    track.process = arena->process;
    track.device = arena->device;
    track.stream = arena->pool != 0 ? nsys_integer(row, STREAM) : CELL_NULL;
    track.arena = arena->id;
    event.track = store_track(reader->trace, &track);

    /* A pool grows before it hands out a block, and shrinks after it takes one back. */
    int64_t capacity = nsys_integer(row, CAPACITY);
    if (adds_block) {
        set_capacity(reader, arena, &event, capacity);
    }
    if (event.action != CELL_NULL) {
        append(reader, arena, &event);
    }
    set_capacity(reader, arena, &event, capacity);
}

bool nsys_read_memory(nsys_reader *reader) {
    current_arena arena = {0};
    return nsys_each_row(reader, "memory.sql", add_event, &arena);
}
