#include "store/gpu_records.h"

#include "store/writer.h"

static size_t without_version(const char *text, size_t length) {
    size_t at = length;
    while (at > 0 && text[at - 1] >= '0' && text[at - 1] <= '9') {
        at--;
    }
    bool has_suffix = at < length && at > 2 && text[at - 1] == 'v' && text[at - 2] == '_';
    return has_suffix ? at - 2 : length;
}

int64_t store_call_name(store *trace, const char *text, size_t length) {
    /* Twice, for the likes of cudaStreamGetCaptureInfo_v2_v11030. */
    return store_name_bytes(trace, text, without_version(text, without_version(text, length)));
}

static bool encloses(const call_row *outer, const call_row *inner) {
    if (outer->duration_ns < inner->duration_ns || inner->duration_ns < 0 ||
        outer->start_ns > inner->start_ns) {
        return false;
    }
    return (uint64_t)inner->start_ns - (uint64_t)outer->start_ns <=
           (uint64_t)(outer->duration_ns - inner->duration_ns);
}

static bool is_repeat(const call_row *outer, const call_row *inner) {
    /* With no correlation, an instant at the edge of a call may be the next call. */
    return outer->name == inner->name && outer->correlation == inner->correlation &&
           (inner->correlation != CELL_NULL || inner->duration_ns > 0) && encloses(outer, inner);
}

void call_writer_add(call_writer *calls, store *trace, const call_row *call) {
    int64_t *place = map_insert(&calls->places, call->track);
    if (place == NULL || (*place == 0 && !array_push(&calls->held, *call))) {
        writer_fail_memory(trace);
        return;
    }
    if (*place == 0) {
        *place = (int64_t)calls->held.count;
        return;
    }
    call_row *held = &calls->held.items[*place - 1];
    if (is_repeat(call, held)) {
        *held = *call;
    } else if (!encloses(held, call)) {
        store_append(trace, TABLE_CALL_ROWS, held);
        *held = *call;
    } else if (!is_repeat(held, call)) {
        store_append(trace, TABLE_CALL_ROWS, call);
    }
}

void call_writer_finish(call_writer *calls, store *trace) {
    for (size_t i = 0; i < calls->held.count; i++) {
        store_append(trace, TABLE_CALL_ROWS, &calls->held.items[i]);
    }
    array_free(&calls->held);
    map_free(&calls->places);
}
