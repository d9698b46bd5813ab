/* From a snapshot to arena rows.
 *
 * The history may begin anywhere: recording was switched on late, or its ring has wrapped. Undoing
 * it from the final state gives the state that it began in. The rows are that state, then the
 * history, so replaying them ends in the snapshot's own segments and blocks.
 */
#include "analyzer/import/snapshot/mapped_runs.h"
#include "analyzer/import/snapshot/snapshot.h"
#include "analyzer/import/snapshot/stacks.h"

enum {
    BLOCK_ROUNDING = 512
};

typedef struct {
    store *trace;
    const snapshot_placement *place;
    stack_namer *stacks;
    const snapshot_device *device;
    failure *error;
    track_row track;
    int64_t sequence, now_ns;

    /* By address, the place plus one of the entry that stands for it: in the history or, when
     * negative, in the final state. */
    map blocks, segments;
    mapped_runs mapped;
    map extents; /* by the place of an allocation in the history that is live at the end */
    int64_t disagreements;
} arena_writer;

static int64_t charged(int64_t requested) {
    return (requested + BLOCK_ROUNDING - 1) / BLOCK_ROUNDING * BLOCK_ROUNDING;
}

static void write_row(arena_writer *writer, arena_row *row) {
    row->track = store_track(writer->trace, &writer->track);
    row->start_ns = writer->now_ns;
    row->sequence = writer->sequence++;
    store_append(writer->trace, TABLE_ARENA_ROWS, row);
}

static void write_plain(void *writer, int64_t action, int64_t address, int64_t bytes) {
    arena_row row = ARENA_ROW_EMPTY;
    row.action = action;
    row.address = address;
    row.bytes = bytes;
    write_row(writer, &row);
}

static bool write_request(arena_writer *writer, int64_t action, const snapshot_entry *entry,
                          int64_t extent) {
    /* A free's frames say who freed the block, not who owned it. */
    pickle_value frames = entry->kind == ENTRY_FREE ? PICKLE_NONE : entry->frames;
    stack_names names;
    if (!stack_namer_name(writer->stacks, frames, &names)) {
        return fail_memory(writer->error);
    }
    bool has_failed = action == ARENA_ACTION_FAIL;
    arena_row row = {.action = action,
                     .address = has_failed ? CELL_NULL : entry->address,
                     .bytes = charged(entry->bytes),
                     .detail = has_failed ? entry->address : entry->bytes,
                     .tag = names.tag,
                     .stack = names.stack};
    writer->track.stream = entry->stream;
    write_row(writer, &row);
    if (extent > row.bytes) {
        write_plain(writer, ARENA_ACTION_EXTENT, entry->address, extent);
    }
    return true;
}

static bool set(arena_writer *writer, map *table, int64_t key, int64_t value) {
    return map_set(table, key, value) || fail_memory(writer->error);
}

static bool change_mapping(arena_writer *writer, const snapshot_entry *entry, bool maps) {
    mapped_run pages = {entry->address, entry->address + entry->bytes};
    return entry->bytes == 0 ||
           (maps ? mapped_runs_map : mapped_runs_unmap)(&writer->mapped, pages, writer->error);
}

static bool undo_alloc(arena_writer *writer, const snapshot_entry *entry, int64_t place) {
    int64_t owner = 0;
    if (!map_remove(&writer->blocks, entry->address, &owner)) {
        writer->disagreements++;
        return true;
    }
    return owner > 0 ||
           set(writer, &writer->extents, place, writer->device->blocks.items[-owner - 1].extent);
}

static bool undo(arena_writer *writer, int64_t place) {
    const snapshot_entry *entry = &writer->device->history.items[place - 1];
    switch (entry->kind) {
    case ENTRY_ALLOC:
        return undo_alloc(writer, entry, place);
    case ENTRY_FREE:
        writer->disagreements += map_find(&writer->blocks, entry->address) != NULL;
        return set(writer, &writer->blocks, entry->address, place);
    case ENTRY_SEGMENT_ALLOC:
        writer->disagreements += !map_remove(&writer->segments, entry->address, NULL);
        return true;
    case ENTRY_SEGMENT_FREE:
        return set(writer, &writer->segments, entry->address, place);
    case ENTRY_SEGMENT_MAP:
    case ENTRY_SEGMENT_UNMAP:
        return change_mapping(writer, entry, entry->kind == ENTRY_SEGMENT_UNMAP);
    default:
        return true;
    }
}

static bool find_first_state(arena_writer *writer) {
    const snapshot_device *device = writer->device;
    bool ok = true;
    for (size_t i = 0; ok && i < device->segments.count; i++) {
        const snapshot_entry *segment = &device->segments.items[i];
        ok = segment->kind == ENTRY_SEGMENT_MAP
                 ? change_mapping(writer, segment, true)
                 : set(writer, &writer->segments, segment->address, -(int64_t)i - 1);
    }
    for (size_t i = 0; ok && i < device->blocks.count; i++) {
        ok = set(writer, &writer->blocks, device->blocks.items[i].address, -(int64_t)i - 1);
    }
    for (size_t place = device->history.count; ok && place > 0; place--) {
        ok = undo(writer, (int64_t)place);
    }
    return ok;
}

static const snapshot_entry *entry_at(const arena_writer *writer, const entry_list *final,
                                      int64_t place) {
    return place > 0 ? &writer->device->history.items[place - 1] : &final->items[-place - 1];
}

static bool write_first_state(arena_writer *writer) {
    for (map_entry *at = NULL; (at = map_next(&writer->segments, at));) {
        const snapshot_entry *segment = entry_at(writer, &writer->device->segments, at->value);
        writer->track.stream = segment->stream;
        write_plain(writer, ARENA_ACTION_RESERVE, segment->address, segment->bytes);
    }
    writer->track.stream = CELL_NULL;
    for (size_t i = 0; i < writer->mapped.runs.count; i++) {
        mapped_run run = writer->mapped.runs.items[i];
        write_plain(writer, ARENA_ACTION_RESERVE, run.start, run.end - run.start);
    }
    bool ok = true;
    for (map_entry *at = NULL; ok && (at = map_next(&writer->blocks, at));) {
        const snapshot_entry *block = entry_at(writer, &writer->device->blocks, at->value);
        ok = write_request(writer, ARENA_ACTION_INHERIT, block, at->value < 0 ? block->extent : 0);
    }
    return ok;
}

static void set_clock(arena_writer *writer, const snapshot_entry *entry) {
    if (entry->unix_ns != CELL_NULL) {
        writer->now_ns = entry->unix_ns - writer->place->origin_unix_ns;
    }
}

static bool write_step(arena_writer *writer, int64_t place) {
    const snapshot_entry *entry = &writer->device->history.items[place - 1];
    const int64_t *extent = map_find(&writer->extents, place);
    set_clock(writer, entry);
    writer->track.stream = entry->stream;
    switch (entry->kind) {
    case ENTRY_ALLOC:
        return write_request(writer, ARENA_ACTION_ALLOC, entry, extent ? *extent : 0);
    case ENTRY_OUT_OF_MEMORY:
        return write_request(writer, ARENA_ACTION_FAIL, entry, 0);
    case ENTRY_FREE:
        write_plain(writer, ARENA_ACTION_FREE, entry->address, CELL_NULL);
        return true;
    case ENTRY_SEGMENT_ALLOC:
        write_plain(writer, ARENA_ACTION_RESERVE, entry->address, entry->bytes);
        return true;
    case ENTRY_SEGMENT_FREE:
        write_plain(writer, ARENA_ACTION_RELEASE, entry->address, CELL_NULL);
        return true;
    default:
        return change_mapping(writer, entry, entry->kind == ENTRY_SEGMENT_MAP);
    }
}

static void write_problems(const arena_writer *writer) {
    const entry_list *history = &writer->device->history;
    int64_t process = writer->place->process;
    if (history->count == 0) {
        store_problem(writer->trace, "no allocation history", process,
                      "the snapshot shows only its last moment", 1);
    } else if (history->items[0].unix_ns == CELL_NULL) {
        store_problem(writer->trace, "no timestamps", process,
                      "the snapshot's history has an order, but no times", 1);
    }
    if (writer->disagreements > 0) {
        store_problem(writer->trace, "inconsistent snapshot", process,
                      "its history doesn't lead to its blocks and segments", writer->disagreements);
    }
}

static bool write_arena(arena_writer *writer) {
    const entry_list *history = &writer->device->history;
    arena_identity_row arena = {.process = writer->track.process,
                                .device = writer->track.device,
                                .name = store_name(writer->trace, "pytorch"),
                                .layout = ARENA_LAYOUT_CONTIGUOUS};
    writer->track.arena = store_arena(writer->trace, &arena);
    if (history->count > 0) {
        set_clock(writer, &history->items[0]);
    }
    map *sequences = writer->place->sequences;
    const int64_t *resumed = sequences ? map_find(sequences, writer->track.device) : NULL;
    if (resumed != NULL && history->count == 0) {
        return true;
    }
    if (resumed != NULL) {
        writer->sequence = *resumed;
        write_plain(writer, ARENA_ACTION_DESTROY, CELL_NULL, CELL_NULL);
    }
    bool ok = find_first_state(writer) && write_first_state(writer);
    writer->mapped.on_change = write_plain;
    writer->mapped.context = writer;
    for (size_t place = 1; ok && place <= history->count; place++) {
        ok = write_step(writer, (int64_t)place);
    }
    write_problems(writer);
    map_free(&writer->blocks);
    map_free(&writer->segments);
    map_free(&writer->extents);
    array_free(&writer->mapped.runs);
    return ok &&
           (sequences == NULL || set(writer, sequences, writer->track.device, writer->sequence));
}

static void write_annotations(const snapshot *taken, store *trace,
                              const snapshot_placement *place) {
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_RANGE;
    track.process = place->process;
    for (size_t i = 0; i < taken->annotations.count; i++) {
        const snapshot_annotation *annotation = &taken->annotations.items[i];
        range_row row = RANGE_ROW_EMPTY;
        row.track = store_track(trace, &track);
        row.start_ns = annotation->start_unix_ns - place->origin_unix_ns;
        if (annotation->end_unix_ns != CELL_NULL) {
            row.duration_ns = annotation->end_unix_ns - annotation->start_unix_ns;
        }
        row.name = store_name(trace, annotation->name);
        row.depth = annotation->depth;
        store_append(trace, TABLE_RANGE_ROWS, &row);
    }
}

bool snapshot_write(const snapshot *taken, store *trace, const snapshot_placement *place,
                    failure *error) {
    stack_namer stacks = {.data = &taken->data, .trace = trace};
    bool ok = true;
    for (size_t i = 0; ok && i < taken->devices.count; i++) {
        const snapshot_device *device = &taken->devices.items[i];
        arena_writer writer = {.trace = trace,
                               .place = place,
                               .stacks = &stacks,
                               .device = device,
                               .error = error,
                               .track = TRACK_ROW_EMPTY};
        writer.track.kind = TRACK_KIND_OTHER;
        writer.track.process = place->process;
        writer.track.device = store_value(trace,
                                          "SELECT coalesce(min(device), %lld) FROM device_rows "
                                          "WHERE process = %lld AND ordinal = %lld",
                                          (long long)i, (long long)place->process, (long long)i);
        ok = device->history.count + device->segments.count == 0 || write_arena(&writer);
    }
    stack_namer_free(&stacks);
    write_annotations(taken, trace, place);
    if (taken->unknown_entries > 0) {
        store_problem(trace, "unknown snapshot entries", place->process, NULL,
                      taken->unknown_entries);
    }
    return ok && store_check(trace, error);
}
