/* Turns each parsed event into a record and its lane. */
#include "analyzer/import/chrome/gather.h"

#include "store/gpu_records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdio.h>

/* c10::DeviceType */
enum {
    TORCH_CPU = 0,
    TORCH_CUDA = 1,
    TORCH_HIP = 6
};

bool submit_draft(draft *item, lane_kind kind, int64_t name, failure *error) {
    chrome_import *import = item->import;
    item->lane.kind = kind;
    bool added = false;
    int64_t lane = dictionary_add(&import->lane_keys, &item->lane, sizeof item->lane, &added);
    if (lane < 0 || (added && !array_push(&import->lanes, (event_lane){.key = item->lane}))) {
        return fail_memory(error);
    }
    item->record.lane = (uint32_t)lane;
    item->record.name = (uint32_t)name;
    item->record.position = import->records++;
    return record_sorter_add(kind >= LANE_MEMORY ? &import->memory : &import->timeline,
                             &item->record, error);
}

static bool submit_named(draft *item, lane_kind kind, failure *error) {
    return submit_draft(item, kind,
                        store_name_bytes(item->import->trace, item->name.bytes, item->name.length),
                        error);
}

/* An exported range stands on a row that suits the viewer, and its arguments tell the rest. */
static void read_own_range(draft *item) {
    int64_t kind = field_count(item->event, FIELD_KIND);
    item->lane.track_kind = kind >= TRACK_KIND_RANGE && kind <= TRACK_KIND_ASYNC_STAGE ? kind : 0;
    item->lane.tid = field_integer(item->event, FIELD_THREAD);
    item->record.range.run = field_count(item->event, FIELD_RUN);
    item->record.range.level = field_count(item->event, FIELD_DEPTH) + 1;
}

static bool submit_in_category(draft *item, lane_kind kind, failure *error) {
    text_view category = field_text(
        item->event, item->activity == ACTIVITY_OWN_RANGE ? FIELD_DOMAIN : FIELD_CATEGORY);
    if (category.length > 0) {
        item->lane.detail = store_name_bytes(item->import->trace, category.bytes, category.length);
    }
    return submit_named(item, kind, error);
}

static bool skip_invalid(draft *item) {
    item->import->invalid_events++;
    return true;
}

/* Kineto writes 0 for no graph. */
static int64_t graph_field(const field_set *event, field_id field) {
    int64_t id = field_integer(event, field);
    return id == 0 ? CELL_NULL : id;
}

/* CUPTI's "no stream" is -1, printed with or without its sign. */
static int64_t stream_field(const field_set *event, field_id field) {
    int64_t stream = field_count(event, field);
    return stream == UINT32_MAX ? CELL_NULL : stream;
}

/* On the GPU's rows, the pid is the device and the tid the stream. */
static void place_on_device(draft *item) {
    int64_t device = field_count(item->event, FIELD_DEVICE);
    int64_t stream = stream_field(item->event, FIELD_STREAM);
    item->lane.device = device != CELL_NULL ? device : field_count(item->event, FIELD_PID);
    item->lane.stream = stream != CELL_NULL ? stream : item->lane.tid;
    item->lane.tid = CELL_NULL;
}

static int64_t read_shape(const draft *item) {
    const field_set *event = item->event;
    shape_row shape = {.grid_x = field_count(event, FIELD_GRID),
                       .grid_y = field_count(event, FIELD_GRID_Y),
                       .grid_z = field_count(event, FIELD_GRID_Z),
                       .block_x = field_count(event, FIELD_BLOCK),
                       .block_y = field_count(event, FIELD_BLOCK_Y),
                       .block_z = field_count(event, FIELD_BLOCK_Z),
                       .registers = field_count(event, FIELD_REGISTERS),
                       .shared_bytes = field_count(event, FIELD_SHARED_BYTES)};
    return store_shape(item->import->trace, &shape);
}

static bool gather_collective(draft item, failure *error) {
    item.record.collective.sequence = field_count(item.event, FIELD_SEQUENCE);
    item.name = field_text(item.event, FIELD_COMMUNICATOR);
    return item.record.collective.sequence == CELL_NULL || item.name.length == 0 ||
           !kineto_collective_joins_all(field_text(item.event, FIELD_COLLECTIVE)) ||
           submit_named(&item, LANE_COLLECTIVE, error);
}

static bool gather_own_graph(draft *item, failure *error) {
    item->record.graph.source = field_count(item->event, FIELD_KIND) == GRAPH_SOURCE_PROGRAM
                                    ? GRAPH_SOURCE_PROGRAM
                                    : GRAPH_SOURCE_WHOLE;
    item->record.graph.graph = graph_field(item->event, FIELD_GRAPH);
    item->name = field_text(item->event, FIELD_LABEL);
    return item->name.length > 0 ? submit_named(item, LANE_GRAPH, error)
                                 : submit_draft(item, LANE_GRAPH, 0, error);
}

static bool gather_gpu_work(draft *item, failure *error) {
    if (item->record.duration_ns == NO_DURATION) {
        return skip_invalid(item);
    }
    place_on_device(item);
    if (item->activity == ACTIVITY_OWN_GRAPH) {
        return gather_own_graph(item, error);
    }
    /* A copy's record has these in the same places. */
    item->record.kernel.graph = graph_field(item->event, FIELD_GRAPH);
    item->record.kernel.node = graph_field(item->event, FIELD_NODE);
    if (item->activity == ACTIVITY_KERNEL) {
        item->record.kernel.shape = read_shape(item);
        return (!field_is_present(item->event, FIELD_SEQUENCE) ||
                gather_collective(*item, error)) &&
               submit_named(item, LANE_KERNEL, error);
    }
    item->record.copy.bytes = field_count(item->event, FIELD_BYTES);
    item->lane.detail = field_is_present(item->event, FIELD_PAGEABLE)
                            ? field_count(item->event, FIELD_PAGEABLE) != 0
                            : kineto_copy_is_pageable(item->name);
    const char *name =
        item->activity == ACTIVITY_MEMSET ? MEMSET_NAME : kineto_copy_name(item->name);
    return name ? submit_draft(item, LANE_COPY, store_name(item->import->trace, name), error)
                : submit_named(item, LANE_COPY, error);
}

static bool gather_wait(draft *item, failure *error) {
    place_on_device(item);
    item->lane.stream = stream_field(item->event, FIELD_STREAM);
    item->record.wait.kind = kineto_wait_kind(item->name);
    item->record.wait.event_stream = stream_field(item->event, FIELD_EVENT_STREAM);
    item->record.wait.event_correlation = field_count(item->event, FIELD_EVENT_CORRELATION);
    return item->record.wait.kind == CELL_NULL || submit_draft(item, LANE_WAIT, 0, error);
}

static bool gather_complete(draft *item, failure *error) {
    item->record.correlation = field_count(item->event, FIELD_CORRELATION);
    switch (item->activity) {
    case ACTIVITY_HOST:
        return submit_named(item, LANE_RANGE, error);
    case ACTIVITY_OWN_RANGE:
    case ACTIVITY_PYTHON:
        /* A domain of their own: an annotation starts inside one function and ends in another. */
        return submit_in_category(item, LANE_RANGE, error);
    case ACTIVITY_CALL:
        return submit_draft(
            item, LANE_CALL,
            store_call_name(item->import->trace, item->name.bytes, item->name.length), error);
    case ACTIVITY_WAIT:
        return gather_wait(item, error);
    default:
        return gather_gpu_work(item, error);
    }
}

static bool gather_memory(draft *item, lane_kind kind, failure *error) {
    const field_set *event = item->event;
    int64_t bytes = field_integer(event, FIELD_BYTES);
    int64_t type = field_count(event, FIELD_DEVICE_TYPE);
    if (bytes <= -NUMBER_LIMIT || bytes >= NUMBER_LIMIT || type == CELL_NULL) {
        return skip_invalid(item);
    }
    item->record.memory.bytes = bytes;
    item->record.memory.address = field_integer(event, FIELD_ADDRESS);
    item->record.memory.allocated = field_count(event, FIELD_TOTAL_ALLOCATED);
    item->record.memory.reserved = field_count(event, FIELD_TOTAL_RESERVED);
    char name[64] = "pytorch";
    if (type == TORCH_CPU) {
        strcpy(name, "pytorch host");
    } else if (type != TORCH_CUDA && type != TORCH_HIP) {
        snprintf(name, sizeof name, "pytorch device type %lld", (long long)type);
    }
    item->lane.detail = store_name(item->import->trace, name);
    item->lane.device = type == TORCH_CPU ? CELL_NULL : field_count(event, FIELD_DEVICE);
    return submit_draft(item, kind, 0, error);
}

static bool gather_instant(draft *item, failure *error) {
    if (text_is(item->name, "[memory]")) {
        return gather_memory(item, LANE_MEMORY, error);
    }
    if (text_is(item->name, "[OutOfMemory]")) {
        return gather_memory(item, LANE_OUT_OF_MEMORY, error);
    }
    return submit_in_category(item, LANE_MARK, error);
}

static bool gather_async(draft *item, lane_kind kind, failure *error) {
    bool is_global = field_is_present(item->event, FIELD_GLOBAL_ID);
    text_view id = field_text(item->event, is_global ? FIELD_GLOBAL_ID : FIELD_ID);
    text_view category = field_text(item->event, FIELD_CATEGORY);
    uint64_t scope = XXH3_64bits_withSeed(category.bytes, category.length,
                                          is_global ? UINT64_MAX : (uint64_t)item->lane.pid);
    item->record.range.pairing = (int64_t)(XXH3_64bits_withSeed(id.bytes, id.length, scope) >> 1);
    return submit_in_category(item, kind, error);
}

/* Some ROCm files give the correlation id only in the arrow that follows a call or GPU record. */
static void gather_flow(chrome_import *import, const field_set *event) {
    event_record *last = &import->timeline.newest;
    if (import->timeline.sorted != NULL && import->lanes.items[last->lane].key.kind >= LANE_CALL &&
        last->correlation == CELL_NULL && last->start_ns == field_nanoseconds(event, FIELD_TIME)) {
        last->correlation = field_count(event, FIELD_ID);
    }
}

static bool read_times(draft *item, char phase) {
    chrome_import *import = item->import;
    int64_t start = field_nanoseconds(item->event, FIELD_TIME);
    int64_t duration = phase == 'X' ? field_nanoseconds(item->event, FIELD_DURATION) : CELL_NULL;
    int64_t end = duration > 0 ? start + duration : start;
    if (start == CELL_NULL || end >= NUMBER_LIMIT) {
        return false;
    }
    item->record.start_ns = start;
    item->record.duration_ns = duration >= 0 ? duration : NO_DURATION;
    import->origin_ns = start < import->origin_ns ? start : import->origin_ns;
    import->end_ns = end > import->end_ns ? end : import->end_ns;
    return true;
}

static bool gather_timed(draft *item, char phase, failure *error) {
    item->activity = kineto_activity(item->event);
    if (item->activity == ACTIVITY_IGNORED) {
        return true;
    }
    item->lane.pid = read_identifier(item->import, item->event, FIELD_PID);
    item->lane.tid = read_identifier(item->import, item->event, FIELD_TID);
    if (item->lane.pid == CELL_NULL || item->lane.tid == CELL_NULL) {
        return fail_memory(error);
    }
    if (item->activity == ACTIVITY_OWN_RANGE) {
        read_own_range(item);
    }
    switch (phase) {
    case 'X':
        return gather_complete(item, error);
    case 'B':
        return (item->activity == ACTIVITY_OWN_RANGE ? submit_in_category
                                                     : submit_named)(item, LANE_BEGIN, error);
    case 'E':
        return submit_draft(item, LANE_END, 0, error);
    case 'b':
    case 'S':
        return gather_async(item, LANE_ASYNC_BEGIN, error);
    case 'e':
    case 'F':
        return gather_async(item, LANE_ASYNC_END, error);
    case 'C':
        return gather_counters(item, error);
    default:
        return gather_instant(item, error);
    }
}

bool gather_event(void *context, const field_set *event, failure *error) {
    chrome_import *import = context;
    char phase = field_text(event, FIELD_PHASE).bytes[0];
    if (phase == '\0') {
        /* Writers end the list with {} to spare themselves the last comma. */
        import->invalid_events += field_is_present(event, FIELD_TIME);
        return true;
    }
    import->events++;
    if (phase == 's' || phase == 'f') {
        gather_flow(import, event);
        return true;
    }
    if (phase == 'M') {
        return gather_metadata(import, event, error);
    }
    if (strchr("XBEbeSFCiInR", phase) == NULL) {
        return true;
    }
    draft item = {.import = import,
                  .event = event,
                  .name = field_text(event, FIELD_NAME),
                  .lane = {.device = CELL_NULL, .stream = CELL_NULL, .detail = CELL_NULL}};
    return read_times(&item, phase) ? gather_timed(&item, phase, error) : skip_invalid(&item);
}
