/* Fills in the columns of CUPTI's rows that only the collector can know. */
#include "recorder/collector/state.h"

#include <stdio.h>

/* The open range of this thread that began next after `after_ns`, in any lane. */
static const range_row *next_open_range(const source *process, int64_t thread, int64_t after_ns) {
    const range_row *next = NULL;
    const int64_t *first = map_find(&process->first_lanes, thread);
    for (int64_t link = first ? *first : 0; link != 0; link = process->lanes.items[link - 1].next) {
        const lane *nest = &process->lanes.items[link - 1];
        for (size_t depth = 0; depth < nest->open.count; depth++) {
            const range_row *range = &nest->open.items[depth];
            if (range->start_ns > after_ns && (next == NULL || range->start_ns < next->start_ns)) {
                next = range;
            }
        }
    }
    return next;
}

static int64_t name_open_ranges(store *trace, const source *process, int64_t thread) {
    char path[4096];
    size_t length = 0;
    for (const range_row *range = next_open_range(process, thread, INT64_MIN);
         range != NULL && length < sizeof path;
         range = next_open_range(process, thread, range->start_ns)) {
        length += (size_t)snprintf(path + length, sizeof path - length, "%s%s", length ? "/" : "",
                                   store_name_text(trace, range->name));
    }
    return length > 0 ? store_name(trace, path) : CELL_NULL;
}

static bool add_arena(collector *running, source *process, uint32_t handle, track_row *track) {
    const source_arena *arena = source_find_arena(running, process, handle);
    if (arena != NULL) {
        track->arena = arena->identity.id;
        track->device = arena->identity.device;
    }
    return arena != NULL;
}

size_t gpu_row_size(unsigned table) {
    static const size_t sizes[TABLE_COUNT] = {
        [TABLE_KERNEL_ROWS] = sizeof(spooled_kernel),
        [TABLE_COPY_ROWS] = sizeof(copy_row),
        [TABLE_CALL_ROWS] = sizeof(call_row),
        [TABLE_GRAPH_ROWS] = sizeof(graph_row),
        [TABLE_WAIT_ROWS] = sizeof(spooled_wait),
        [TABLE_ARENA_ROWS] = sizeof(spooled_memory),
        [TABLE_DEVICE_ROWS] = sizeof(device_row),
        [TABLE_STREAM_ROWS] = sizeof(stream_row),
        [TABLE_GRAPH_NODE_ROWS] = sizeof(graph_node_row),
        [TABLE_HARDWARE_GAP_ROWS] = sizeof(hardware_gap_row),
    };
    return table < TABLE_COUNT ? sizes[table] : 0;
}

bool store_gpu_row(collector *running, source *process, table_id table, track_row track,
                   spooled_row *row) {
    store *trace = running->trace;
    if (table == TABLE_KERNEL_ROWS) {
        row->kernel.row.shape = store_shape(trace, &row->kernel.shape);
    } else if (table == TABLE_WAIT_ROWS && row->wait.event_stream != CELL_NULL) {
        track_row recorded_on = track;
        recorded_on.device = row->wait.event_device;
        recorded_on.stream = row->wait.event_stream;
        row->wait.row.event_track = store_track(trace, &recorded_on);
    } else if (table == TABLE_GRAPH_NODE_ROWS && row->node.origin == row->node.node) {
        row->node.ranges = name_open_ranges(trace, process, track.thread);
    } else if (table == TABLE_ARENA_ROWS &&
               !add_arena(running, process, (uint32_t)row->memory.arena, &track)) {
        return false;
    }
    bool is_event = schema_tables[table].holds_events;
    row->cells[0].integer = is_event ? store_track(trace, &track) : process->process;
    if (is_event && row->cells[1].integer > running->latest_ns) {
        running->latest_ns = row->cells[1].integer;
    }
    store_append(trace, table, row);
    return true;
}
