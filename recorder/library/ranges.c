/* Pipeline runs, stages and thread names. */
#include "recorder/library/ranges.h"

#include <warplog.h>

uint64_t emit_start(unsigned track_kind, range_label label, uint64_t scope) {
    uint64_t span = FIRST_SPAN + atomic_fetch_add_explicit(&current_control()->last_span, 1,
                                                           memory_order_relaxed);
    emit_beginning(RECORD_START, track_kind, label, scope, span);
    return span;
}

void emit_end(uint64_t span) {
    uint64_t ticks = now_ticks();
    record_slot slot;
    if (span != 0 && record_begin(&slot, RECORD_END, 0, 0, 3)) {
        slot.words[1] = ticks;
        slot.words[2] = span;
        record_publish(slot);
    }
    if (watches_ranges()) {
        capture_range_end(span);
    }
}

void emit_thread_name(int64_t thread, uint32_t name) {
    record_slot slot;
    if (record_begin(&slot, RECORD_THREAD_NAME, 0, name, 2)) {
        slot.words[1] = (uint64_t)thread;
        record_publish(slot);
    }
}

void warplog_thread_name(const char *text) {
    if (is_recording()) {
        emit_thread_name(THIS_THREAD, warplog_intern(text));
    }
}

warplog_run warplog_pipeline_begin(warplog_name pipeline) {
    if (!is_recording()) {
        return 0;
    }
    uint32_t run = 0;
    while (run == 0) {
        run = atomic_fetch_add_explicit(&current_control()->last_run, 1, memory_order_relaxed) + 1;
    }
    uint64_t scope = make_scope(pipeline, run);
    emit_beginning(RECORD_START, TRACK_KIND_RUN, (range_label){.name = pipeline}, scope, run);
    return scope;
}

void warplog_pipeline_end(warplog_run run) {
    if (is_recording()) {
        emit_end(scope_run(run));
    }
}

void warplog_pipeline_number(warplog_run run, int64_t number) {
    if (is_recording() && run != 0) {
        run_number_row row = {.start_ns = warplog_now(), .run = scope_run(run), .number = number};
        emit_row(TABLE_RUN_NUMBER_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, THIS_THREAD);
    }
}

void warplog_stage_begin(warplog_run run, warplog_name stage) {
    if (is_recording()) {
        emit_beginning(RECORD_PUSH, TRACK_KIND_STAGE, (range_label){.name = stage}, run, 0);
    }
}

void warplog_stage_end(void) {
    if (is_recording()) {
        emit_pop(TRACK_KIND_STAGE, 0);
    }
}

warplog_stage warplog_async_stage_begin(warplog_run run, warplog_name stage) {
    return is_recording() ? emit_start(TRACK_KIND_ASYNC_STAGE, (range_label){.name = stage}, run)
                          : 0;
}

void warplog_async_stage_end(warplog_stage stage) {
    if (is_recording()) {
        emit_end(stage);
    }
}
