/* PyTorch's [memory] events as opaque arenas.
 *
 * A block that is freed but was never allocated is older than the trace, and has to be live from
 * the start. So a first pass over the events finds those, and a second writes the rows.
 */
#include "analyzer/import/chrome/import.h"

typedef struct {
    int64_t address, bytes;
} older_block;

typedef struct {
    int64_t id, sequence, reserved;
    int64_t first_allocated; /* PyTorch's total before the first event, or CELL_NULL */
    int64_t older_bytes;
    ARRAY(older_block) older;
    /* For the first pass. Early versions give no address, and then blocks are matched by size. */
    map addresses, live_by_size;
} torch_arena;

typedef struct {
    chrome_import *import;
    dictionary keys;
    ARRAY(torch_arena) arenas;
    record_sorter second_pass;
} memory_writer;

static torch_arena *arena_of(memory_writer *writer, const event_record *record) {
    const event_lane *lane = &writer->import->lanes.items[record->lane];
    int64_t key[] = {lane->process, lane->key.device, lane->key.detail};
    bool added = false;
    int64_t number = dictionary_add(&writer->keys, key, sizeof key, &added);
    if (added) {
        torch_arena arena = {.first_allocated = CELL_NULL};
        int64_t change = lane->key.kind == LANE_MEMORY ? record->memory.bytes : 0;
        if (record->memory.allocated != CELL_NULL && record->memory.allocated >= change) {
            arena.first_allocated = record->memory.allocated - change;
        }
        /* On the host, PyTorch counts only what was allocated while it was profiling. */
        arena_identity_row identity = {.process = lane->process,
                                       .device = lane->key.device,
                                       .name = lane->key.detail,
                                       .layout = ARENA_LAYOUT_OPAQUE,
                                       .partial = arena.first_allocated == CELL_NULL ||
                                                  lane->key.device == CELL_NULL};
        arena.id = store_arena(writer->import->trace, &identity);
        if (!array_push(&writer->arenas, arena)) {
            return NULL;
        }
    }
    return number < 0 ? NULL : &writer->arenas.items[number];
}

static bool note_older_block(torch_arena *arena, int64_t address, int64_t bytes) {
    int64_t limit = arena->first_allocated == CELL_NULL ? NUMBER_LIMIT : arena->first_allocated;
    if (bytes > limit - arena->older_bytes) {
        return true; /* it can't be that old, and replay will count its free as a problem */
    }
    arena->older_bytes += bytes;
    return array_push(&arena->older, (older_block){address, bytes});
}

static bool find_older_block(void *context, const event_record *record, failure *error) {
    memory_writer *writer = context;
    torch_arena *arena = arena_of(writer, record);
    if (arena == NULL) {
        return fail_memory(error);
    }
    if (!record_sorter_add(&writer->second_pass, record, error)) {
        return false;
    }
    int64_t bytes = record->memory.bytes, address = record->memory.address;
    if (bytes == 0 || writer->import->lanes.items[record->lane].key.kind != LANE_MEMORY) {
        return true;
    }
    int64_t *known = address == CELL_NULL ? map_insert(&arena->live_by_size, llabs(bytes))
                                          : map_insert(&arena->addresses, address);
    if (known == NULL || (bytes < 0 && *known == 0 && !note_older_block(arena, address, -bytes))) {
        return fail_memory(error);
    }
    if (address != CELL_NULL || bytes > 0) {
        ++*known;
    } else if (*known > 0) {
        --*known;
    }
    return true;
}

static void write_row(memory_writer *writer, torch_arena *arena, const event_record *record,
                      int64_t action, int64_t address, int64_t bytes) {
    store *trace = writer->import->trace;
    event_lane *lane = &writer->import->lanes.items[record->lane];
    if (lane->track == 0) {
        track_row track = TRACK_ROW_EMPTY;
        track.kind = TRACK_KIND_OTHER;
        track.process = lane->process;
        track.thread = lane->key.tid;
        track.device = lane->key.device;
        track.arena = arena->id;
        lane->track = store_track(trace, &track);
    }
    arena_row row = ARENA_ROW_EMPTY;
    row.track = lane->track;
    row.start_ns = record->start_ns - writer->import->origin_ns;
    row.sequence = arena->sequence++;
    row.action = action;
    row.address = address;
    row.bytes = bytes;
    store_append(trace, TABLE_ARENA_ROWS, &row);
}

static void write_older_blocks(memory_writer *writer, torch_arena *arena,
                               const event_record *first) {
    for (size_t i = 0; i < arena->older.count; i++) {
        older_block block = arena->older.items[i];
        write_row(writer, arena, first, ARENA_ACTION_INHERIT, block.address, block.bytes);
    }
    /* Those that are never freed are known only by their total. */
    if (arena->first_allocated > arena->older_bytes) {
        write_row(writer, arena, first, ARENA_ACTION_INHERIT, CELL_NULL,
                  arena->first_allocated - arena->older_bytes);
    }
}

static bool write_event(void *context, const event_record *record, failure *error) {
    memory_writer *writer = context;
    torch_arena *arena = arena_of(writer, record);
    if (arena == NULL) {
        return fail_memory(error);
    }
    bool is_first = arena->sequence == 0;
    /* The host's allocator always says 0. */
    if (record->memory.reserved > 0 && record->memory.reserved != arena->reserved) {
        arena->reserved = record->memory.reserved;
        write_row(writer, arena, record, ARENA_ACTION_CAPACITY, CELL_NULL, arena->reserved);
    }
    if (is_first) {
        write_older_blocks(writer, arena, record);
    }
    int64_t bytes = record->memory.bytes, address = record->memory.address;
    if (writer->import->lanes.items[record->lane].key.kind == LANE_OUT_OF_MEMORY) {
        write_row(writer, arena, record, ARENA_ACTION_FAIL, CELL_NULL, llabs(bytes));
    } else if (bytes != 0) {
        write_row(writer, arena, record, bytes > 0 ? ARENA_ACTION_ALLOC : ARENA_ACTION_FREE,
                  address, bytes > 0 || address == CELL_NULL ? llabs(bytes) : CELL_NULL);
    }
    return true;
}

bool write_memory_events(chrome_import *import, failure *error) {
    memory_writer writer = {.import = import};
    bool ok = record_sorter_drain(&import->memory, import->job, find_older_block, &writer, error) &&
              record_sorter_drain(&writer.second_pass, import->job, write_event, &writer, error);
    for (size_t i = 0; i < writer.arenas.count; i++) {
        torch_arena *arena = &writer.arenas.items[i];
        array_free(&arena->older);
        map_free(&arena->addresses);
        map_free(&arena->live_by_size);
    }
    record_sorter_free(&writer.second_pass);
    array_free(&writer.arenas);
    dictionary_free(&writer.keys);
    return ok;
}
