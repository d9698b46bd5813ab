/* Synchronizations. A wait for an event means that event's latest record before the wait, which may
 * come in another thread's buffer, and later. So both are held until all older buffers are back,
 * and then matched in the order of their calls. */
#include "recorder/cuda/capture.h"

#include "base/array.h"

enum {
    HELD_LIMIT = 1 << 18
};

_Static_assert(WAIT_KIND_HOST_FOR_EVENT ==
                       (int)CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE &&
                   WAIT_KIND_HOST_FOR_DEVICE ==
                       (int)CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE,
               "kinds are stored as they come");

/* A wait, or with no kind the record of an event. */
typedef struct {
    wait_row row;
    int64_t stream, arrived_ns;
    int device;
    uint32_t event;
} event_use;

typedef struct {
    int64_t stream, correlation;
    int device;
    uint32_t event;
} event_record;

static ARRAY(event_use) held;
/* By event. One that is pushed out by a newer event leaves its waits unlinked. */
static event_record latest_records[1 << 14];

static void emit_wait(const event_use *use) {
    const event_record *record = &latest_records[use->event % COUNT_OF(latest_records)];
    spooled_wait wait = {use->row, CELL_NULL, CELL_NULL};
    if (use->row.kind <= WAIT_KIND_STREAM_FOR_EVENT && record->event == use->event &&
        record->correlation != 0 && record->correlation < use->row.correlation) {
        wait.event_device = device_or_null(record->device);
        wait.event_stream = record->stream;
        wait.row.event_correlation = record->correlation;
    }
    emit_gpu_row(TABLE_WAIT_ROWS, &wait, sizeof wait, use->device, use->stream, CELL_NULL);
}

static void apply(const event_use *use) {
    if (use->row.kind != CELL_NULL) {
        emit_wait(use);
    } else {
        latest_records[use->event % COUNT_OF(latest_records)] =
            (event_record){use->stream, use->row.correlation, use->device, use->event};
    }
}

static int by_correlation(const void *left, const void *right) {
    int64_t first = ((const event_use *)left)->row.correlation;
    int64_t second = ((const event_use *)right)->row.correlation;
    return (first > second) - (first < second);
}

static void settle(int64_t before_ns) {
    size_t first_due = 0;
    while (first_due < held.count && held.items[first_due].arrived_ns >= before_ns) {
        first_due++;
    }
    if (first_due == held.count) { /* as it stays for as long as a kernel runs */
        return;
    }
    qsort(held.items, held.count, sizeof *held.items, by_correlation);
    size_t settled = held.count;
    while (settled > 0 && held.items[settled - 1].arrived_ns >= before_ns) {
        settled--;
    }
    for (size_t i = 0; i < settled; i++) {
        apply(&held.items[i]);
    }
    held.count -= settled;
    memmove(held.items, held.items + settled, held.count * sizeof *held.items);
}

void waits_settle(int64_t before_ns) {
    pthread_mutex_lock(&capture.lock);
    settle(before_ns);
    pthread_mutex_unlock(&capture.lock);
}

static void hold(const event_use *use) {
    if (held.count == HELD_LIMIT) {
        settle(INT64_MAX);
    }
    if (!array_push(&held, *use)) {
        apply(use);
    }
}

static event_use use_of(uint32_t correlation, uint32_t context, uint32_t stream, uint32_t event) {
    event_use use = {WAIT_ROW_EMPTY, stream_or_null(stream), warplog_now(),
                     device_of_context(context), event};
    use.row.correlation = full_correlation(correlation);
    return use;
}

void decode_event(const CUpti_ActivityCudaEvent *record) {
    event_use use =
        use_of(record->correlationId, record->contextId, record->streamId, record->eventId);
    hold(&use);
}

void decode_wait(const CUpti_ActivitySynchronization *record) {
    int64_t kind = record->type;
    /* Some versions report the host's wait for a stream as that stream's wait for no event. */
    if (kind == WAIT_KIND_STREAM_FOR_EVENT &&
        record->cudaEventId == CUPTI_SYNCHRONIZATION_INVALID_VALUE) {
        kind = WAIT_KIND_HOST_FOR_STREAM;
    }
    /* A query has the same record as a wait, but no callback. */
    call_note note = call_find_note(record->correlationId);
    bool is_query = (kind == WAIT_KIND_HOST_FOR_EVENT || kind == WAIT_KIND_HOST_FOR_STREAM) &&
                    note.thread == CELL_NULL && !note.is_forgotten;
    if (is_query || kind < WAIT_KIND_HOST_FOR_EVENT || kind > WAIT_KIND_HOST_FOR_DEVICE) {
        return;
    }
    event_use use =
        use_of(record->correlationId, record->contextId, record->streamId, record->cudaEventId);
    use.row.kind = kind;
    clock_interval(record->start, record->end, &use.row.start_ns, &use.row.duration_ns);
    (kind <= WAIT_KIND_STREAM_FOR_EVENT ? hold : emit_wait)(&use);
}
