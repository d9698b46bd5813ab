/* Fills in the columns of CUPTI's rows that only the collector can know. */
#include "recorder/collector/state.h"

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
    if (is_event) {
        note_time(running, row->cells[START_COLUMN].integer);
    }
    store_append(trace, table, row);
    return true;
}
