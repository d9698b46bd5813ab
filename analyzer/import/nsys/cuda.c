/* GPU work, the calls that started it, and what synchronizing calls waited for. */
#include "analyzer/import/nsys/reader.h"

#include "store/gpu_records.h"

#include <string.h>

/* The columns that the queries of GPU work begin with, after start and end. */
enum {
    GLOBAL_PID = 2,
    DEVICE,
    CONTEXT,
    STREAM,
    CORRELATION,
    GRAPH,
    NODE,
    OWN_COLUMNS
};

/* Synchronizations name a context. Their device column is absent or, for some exports, always 0,
 * so a context keeps the device that its work ran on. */
static int64_t stream_track(nsys_reader *reader, sqlite3_stmt *row) {
    int64_t global_id = nsys_integer(row, GLOBAL_PID);
    track_row track = nsys_thread_track(reader, global_id);
    track.thread = CELL_NULL;
    track.device = nsys_device(reader, global_id, nsys_integer(row, DEVICE));
    track.stream = nsys_integer(row, STREAM);
    int64_t context = nsys_pair(track.process, nsys_integer(row, CONTEXT));
    if (reader->reading_gpu_work) {
        nsys_remember(reader, &reader->context_devices, context, track.device);
    } else {
        const int64_t *device = map_find(&reader->context_devices, context);
        track.device = device ? *device : track.device;
    }
    return store_track(reader->trace, &track);
}

static void add_kernel(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    kernel_row kernel = KERNEL_ROW_EMPTY;
    if (!nsys_interval(reader, row, false, &kernel.start_ns, &kernel.duration_ns)) {
        return;
    }
    int at = OWN_COLUMNS + 1;
    shape_row shape = {.grid_x = nsys_integer(row, at),
                       .grid_y = nsys_integer(row, at + 1),
                       .grid_z = nsys_integer(row, at + 2),
                       .block_x = nsys_integer(row, at + 3),
                       .block_y = nsys_integer(row, at + 4),
                       .block_z = nsys_integer(row, at + 5),
                       .registers = nsys_integer(row, at + 6),
                       .shared_bytes = nsys_integer(row, at + 7)};
    kernel.track = stream_track(reader, row);
    kernel.name = nsys_string_name(reader, nsys_integer(row, OWN_COLUMNS));
    kernel.correlation = nsys_integer(row, CORRELATION);
    kernel.shape = store_shape(reader->trace, &shape);
    kernel.graph = nsys_integer(row, GRAPH);
    kernel.node = nsys_integer(row, NODE);
    store_append(reader->trace, TABLE_KERNEL_ROWS, &kernel);
}

static void add_copy(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    copy_row copy = COPY_ROW_EMPTY;
    if (!nsys_interval(reader, row, false, &copy.start_ns, &copy.duration_ns)) {
        return;
    }
    int64_t kind = nsys_integer(row, OWN_COLUMNS);
    copy.track = stream_track(reader, row);
    copy.name = store_name(reader->trace, kind == CELL_NULL ? MEMSET_NAME : copy_name(kind));
    copy.correlation = nsys_integer(row, CORRELATION);
    copy.bytes = nsys_integer(row, OWN_COLUMNS + 1);
    copy.pageable = nsys_integer(row, OWN_COLUMNS + 2);
    copy.graph = nsys_integer(row, GRAPH);
    copy.node = nsys_integer(row, NODE);
    store_append(reader->trace, TABLE_COPY_ROWS, &copy);
}

static void add_graph(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    graph_row launch = GRAPH_ROW_EMPTY;
    if (nsys_interval(reader, row, false, &launch.start_ns, &launch.duration_ns)) {
        launch.track = stream_track(reader, row);
        launch.correlation = nsys_integer(row, CORRELATION);
        launch.source = GRAPH_SOURCE_WHOLE;
        launch.graph = nsys_integer(row, GRAPH);
        store_append(reader->trace, TABLE_GRAPH_ROWS, &launch);
    }
}

typedef struct {
    call_writer writer;
    map names; /* a string's id to the name without its version */
} call_state;

static int64_t call_name(nsys_reader *reader, map *names, int64_t string_id) {
    if (string_id == CELL_NULL) {
        return CELL_NULL;
    }
    const int64_t *known = map_find(names, string_id);
    if (known != NULL) {
        return *known;
    }
    /* A copy, since adding a name moves the others. */
    char *text = strdup(store_name_text(reader->trace, nsys_string_name(reader, string_id)));
    if (text == NULL) {
        nsys_fail_memory(reader);
        return CELL_NULL;
    }
    int64_t name = store_call_name(reader->trace, text, strlen(text));
    free(text);
    nsys_remember(reader, names, string_id, name);
    return name;
}

static void add_call(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    call_state *calls = state;
    call_row call = CALL_ROW_EMPTY;
    if (nsys_interval(reader, row, true, &call.start_ns, &call.duration_ns)) {
        track_row track = nsys_thread_track(reader, nsys_integer(row, 2));
        call.track = store_track(reader->trace, &track);
        call.correlation = nsys_integer(row, 3);
        call.name = call_name(reader, &calls->names, nsys_integer(row, 4));
        call_writer_add(&calls->writer, reader->trace, &call);
    }
}

/* The latest record of each CUDA event, by (process, event). */
typedef struct {
    map tracks, correlations;
    map serials; /* what newer exports add to tell one record of an event from the next */
} event_records;

static void add_wait(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    event_records *records = state;
    wait_row wait = WAIT_ROW_EMPTY;
    wait.track = stream_track(reader, row);
    wait.correlation = nsys_integer(row, CORRELATION);
    wait.kind = nsys_integer(row, CORRELATION + 1);
    int64_t event = nsys_pair(nsys_process(reader, nsys_integer(row, GLOBAL_PID)),
                              nsys_integer(row, CORRELATION + 2));
    int64_t serial = nsys_integer(row, CORRELATION + 3);
    if (wait.kind == CELL_NULL) {
        nsys_remember(reader, &records->tracks, event, wait.track);
        nsys_remember(reader, &records->correlations, event, wait.correlation);
        nsys_remember(reader, &records->serials, event, serial);
        return;
    }
    const int64_t *recorded = map_find(&records->serials, event);
    if (wait.kind <= WAIT_KIND_STREAM_FOR_EVENT && recorded != NULL && *recorded == serial) {
        wait.event_track = *map_find(&records->tracks, event);
        wait.event_correlation = *map_find(&records->correlations, event);
    }
    if (nsys_interval(reader, row, true, &wait.start_ns, &wait.duration_ns)) {
        store_append(reader->trace, TABLE_WAIT_ROWS, &wait);
    }
}

bool nsys_read_cuda(nsys_reader *reader) {
    reader->reading_gpu_work = true;
    nsys_each_row(reader, "kernels.sql", add_kernel, NULL);
    nsys_each_row(reader, "copies.sql", add_copy, NULL);
    nsys_each_row(reader, "graphs.sql", add_graph, NULL);
    reader->reading_gpu_work = false;

    call_state calls = {0};
    nsys_each_row(reader, "calls.sql", add_call, &calls);
    call_writer_finish(&calls.writer, reader->trace);
    map_free(&calls.names);

    event_records records = {0};
    nsys_each_row(reader, "waits.sql", add_wait, &records);
    map_free(&records.tracks);
    map_free(&records.correlations);
    map_free(&records.serials);
    return !reader->failed;
}
