/* Calls and GPU work. The file puts GPU work under its device; here it joins the process that
 * launched it. */
#include "analyzer/import/chrome/import.h"
#include "store/gpu_records.h"

enum {
    CALL_BUCKETS = 1 << 16,
    CALLS_PER_BUCKET = 16
};

typedef struct {
    int64_t correlation, position;
    const event_lane *lane; /* NULL in an unused slot */
} recent_call;

struct device_writer {
    chrome_import *import;
    call_writer calls;
    /* By correlation, the newest first. Only where several processes make calls. */
    recent_call (*recent)[CALLS_PER_BUCKET];
};

device_writer *device_writer_create(chrome_import *import) {
    device_writer *writer = calloc(1, sizeof *writer);
    if (writer == NULL) {
        return NULL;
    }
    writer->import = import;
    if (import->calling_processes > 1 &&
        (writer->recent = calloc(CALL_BUCKETS, sizeof *writer->recent)) == NULL) {
        free(writer);
        return NULL;
    }
    return writer;
}

static recent_call *bucket_of(const device_writer *writer, int64_t correlation) {
    return writer->recent[(uint64_t)correlation % CALL_BUCKETS];
}

static void remember_call(device_writer *writer, const event_lane *lane, const event_record *call) {
    if (writer->recent != NULL && call->correlation != CELL_NULL) {
        recent_call *bucket = bucket_of(writer, call->correlation);
        memmove(bucket + 1, bucket, (CALLS_PER_BUCKET - 1) * sizeof *bucket);
        bucket[0] = (recent_call){call->correlation, call->position, lane};
    }
}

/* In files that were joined together the ids collide, and the call nearest in the file is the one.
 * Work with no call stays with its stream's last owner. */
static int64_t launching_process(const device_writer *writer, const event_lane *lane,
                                 const event_record *work) {
    int64_t process = lane->process;
    if (writer->recent == NULL) {
        return process;
    }
    /* Other writers than Kineto put the work under the process itself. */
    const file_process *named = find_process(writer->import, lane->key.pid);
    if (named != NULL && named->has_calls && named->pid != lane->key.device) {
        return named->process;
    }
    const recent_call *bucket = bucket_of(writer, work->correlation);
    int64_t nearest = INT64_MAX;
    for (int i = 0; i < CALLS_PER_BUCKET && bucket[i].lane != NULL; i++) {
        int64_t distance = llabs(bucket[i].position - work->position);
        if (bucket[i].correlation == work->correlation && distance < nearest) {
            nearest = distance;
            process = bucket[i].lane->process;
        }
    }
    return process;
}

static int64_t track_on_stream(store *trace, const event_lane *lane, int64_t stream) {
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_OTHER;
    track.process = lane->process;
    track.thread = lane->key.tid;
    track.device = lane->key.device;
    track.stream = stream;
    return store_track(trace, &track);
}

void device_writer_add(device_writer *writer, const event_record *record) {
    store *trace = writer->import->trace;
    event_lane *lane = &writer->import->lanes.items[record->lane];
    int64_t process =
        lane->key.kind == LANE_CALL ? lane->process : launching_process(writer, lane, record);
    if (lane->track == 0 || process != lane->process) {
        lane->process = process;
        lane->track = track_on_stream(trace, lane, lane->key.stream);
    }
    int64_t start = record->start_ns - writer->import->origin_ns;
    int64_t duration = record->duration_ns == NO_DURATION ? CELL_NULL : record->duration_ns;
#define ROW(type, ...)                                                                             \
    &(type) {                                                                                      \
        .track = lane->track, .start_ns = start, .duration_ns = duration,                          \
        .correlation = record->correlation, __VA_ARGS__                                            \
    }
    switch (lane->key.kind) {
    case LANE_CALL:
        remember_call(writer, lane, record);
        call_writer_add(&writer->calls, trace, ROW(call_row, .name = record->name));
        break;
    case LANE_KERNEL:
        store_append(trace, TABLE_KERNEL_ROWS,
                     ROW(kernel_row, .name = record->name, .shape = record->kernel.shape,
                         .graph = record->kernel.graph, .node = record->kernel.node));
        break;
    case LANE_COPY:
        store_append(trace, TABLE_COPY_ROWS,
                     ROW(copy_row, .name = record->name, .bytes = record->copy.bytes,
                         .pageable = lane->key.detail, .graph = record->copy.graph,
                         .node = record->copy.node));
        break;
    case LANE_GRAPH: {
        graph_row *row =
            ROW(graph_row, .source = record->graph.source, .graph = record->graph.graph,
                .launch_ns = CELL_NULL, .operations = CELL_NULL);
        row->name = record->name ? record->name : CELL_NULL;
        store_append(trace, TABLE_GRAPH_ROWS, row);
        break;
    }
    case LANE_COLLECTIVE:
        store_append(
            trace, TABLE_COLLECTIVE_ROWS,
            ROW(collective_row, .name = record->name, .sequence = record->collective.sequence));
        break;
    default:
        store_append(
            trace, TABLE_WAIT_ROWS,
            ROW(wait_row, .kind = record->wait.kind,
                .event_correlation = record->wait.event_correlation,
                .event_track = record->wait.event_stream == CELL_NULL
                                   ? CELL_NULL
                                   : track_on_stream(trace, lane, record->wait.event_stream)));
    }
#undef ROW
}

void device_writer_close(device_writer *writer) {
    if (writer != NULL) {
        call_writer_finish(&writer->calls, writer->import->trace);
        free(writer->recent);
        free(writer);
    }
}
