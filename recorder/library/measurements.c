/* Events that are simply a row of their table. */
#include "recorder/library/emit.h"

#include <unistd.h>
#include <warplog.h>

// NOLINTNEXTLINE(misc-redundant-expression): it checks that they are the same
_Static_assert(WARPLOG_UNKNOWN == CELL_NULL, "unknown values are stored as they come");

/* The trace's number less the process's own. */
static _Atomic int device_shifts[CAPTURE_DEVICE_LIMIT];

int trace_device(int ordinal) {
    bool is_listed = ordinal >= 0 && ordinal < CAPTURE_DEVICE_LIMIT;
    return is_listed ? ordinal + atomic_load(&device_shifts[ordinal]) : ordinal;
}

void set_trace_device(int ordinal, int number) {
    atomic_store(&device_shifts[ordinal], number - ordinal);
}

static void emit_row_as(record_kind kind, table_id table, const void *row, size_t size, int device,
                        int64_t stream, int64_t thread) {
    size_t column_bytes = size - sizeof(cell);
    record_slot slot;
    if (record_begin(&slot, kind, table, (uint32_t)trace_device(device),
                     ROW_COLUMNS + column_bytes / sizeof(cell))) {
        slot.words[ROW_THREAD] = (uint64_t)thread;
        slot.words[ROW_STREAM] = (uint64_t)stream;
        memcpy(slot.words + ROW_COLUMNS, (const cell *)row + 1, column_bytes);
        record_publish(slot);
    }
}

void emit_row(table_id table, const void *row, size_t size, int device, int64_t stream,
              int64_t thread) {
    emit_row_as(RECORD_ROW, table, row, size, device, stream, thread);
}

void emit_gpu_row(table_id table, const void *row, size_t size, int device, int64_t stream,
                  int64_t thread) {
    emit_row_as(RECORD_GPU_ROW, table, row, size, device, stream, thread);
}

bool warplog_traces_cuda(void) {
    return atomic_load(&recording.traces_cuda);
}

int64_t warplog_graph_correlation(void) {
    int64_t correlation = this_thread.graph_correlation;
    this_thread.graph_correlation = 0;
    return correlation != 0 ? correlation : WARPLOG_UNKNOWN;
}

int64_t warplog_now(void) {
    return is_recording() ? ticks_to_ns(&current_control()->clock, now_ticks()) : WARPLOG_UNKNOWN;
}

int64_t warplog_thread_id(void) {
    return gettid();
}

void warplog_counter(warplog_name counter, double value) {
    if (is_recording()) {
        counter_row row = {.start_ns = warplog_now(), .name = counter, .value = value};
        emit_row(TABLE_COUNTER_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, THIS_THREAD);
    }
}

void warplog_work(int device, double operations) {
    if (is_recording()) {
        work_row row = {.start_ns = warplog_now(), .operations = operations};
        emit_row(TABLE_WORK_ROWS, &row, sizeof row, device, CELL_NULL, THIS_THREAD);
    }
}

void warplog_problem(warplog_name kind, warplog_name detail, int64_t count) {
    record_slot slot;
    if (is_recording() && count > 0 && record_begin(&slot, RECORD_PROBLEM, 0, kind, 3)) {
        slot.words[1] = detail;
        slot.words[2] = (uint64_t)count;
        record_publish(slot);
    }
}

void warplog_api_call(warplog_name call, int64_t start_ns, int64_t duration_ns) {
    if (is_recording()) {
        call_row row = CALL_ROW_EMPTY;
        row.start_ns = start_ns;
        row.duration_ns = duration_ns;
        row.name = call;
        emit_row(TABLE_CALL_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, THIS_THREAD);
    }
}

void warplog_collective(warplog_name communicator, int64_t sequence, int64_t start_ns,
                        int64_t duration_ns) {
    if (is_recording()) {
        collective_row row = {0, start_ns, duration_ns, communicator, sequence, CELL_NULL};
        emit_row(TABLE_COLLECTIVE_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, THIS_THREAD);
    }
}

/* `given` is a public struct, which starts with its size. */
static bool should_record(const void *given, size_t size) {
    if (!is_recording() || given == NULL) {
        return false;
    }
    if (*(const size_t *)given < size) {
        warplog_problem(warplog_intern("ignored calls"),
                        warplog_intern("a struct whose `size` was not set"), 1);
        return false;
    }
    return true;
}

void warplog_graph_record(const warplog_graph_timing *timing) {
    if (should_record(timing, sizeof *timing)) {
        graph_row row = GRAPH_ROW_EMPTY;
        row.start_ns = timing->start_ns;
        row.duration_ns = timing->duration_ns;
        row.name = timing->graph;
        row.source = GRAPH_SOURCE_PROGRAM;
        row.launch_ns = timing->launch_ns;
        row.operations = timing->operations;
        row.correlation = timing->correlation;
        emit_row(TABLE_GRAPH_ROWS, &row, sizeof row, timing->device, timing->stream,
                 timing->thread);
    }
}

void warplog_hardware_record(const warplog_hardware_sample *sample) {
    if (should_record(sample, sizeof *sample)) {
        hardware_row row = HARDWARE_ROW_EMPTY;
        row.start_ns = sample->start_ns;
        row.duration_ns = sample->duration_ns;
        row.name = sample->source;
        row.active_lanes = sample->active_lanes;
        row.issued_lanes = sample->issued_lanes;
        row.dram_moved = sample->dram_moved;
        row.dram_possible = sample->dram_possible;
        row.l2_hits = sample->l2_hits;
        row.l2_lookups = sample->l2_lookups;
        row.sm_active = sample->sm_active;
        row.sm_elapsed = sample->sm_elapsed;
        row.instructions = sample->instructions;
        row.joules = sample->joules;
        emit_row(TABLE_HARDWARE_ROWS, &row, sizeof row, sample->device, CELL_NULL, CELL_NULL);
    }
}

void warplog_profile_record(const warplog_profile *profile) {
    if (should_record(profile, sizeof *profile)) {
        profile_row row = {
            .start_ns = warplog_now(),
            .pipeline = profile->pipeline,
            .stage = profile->stage,
            .stage_id = profile->stage_id,
            .stage_count = profile->stage_count,
            .runs = profile->runs,
            .samples = profile->samples,
            .time_ns = profile->time_ns,
            .active_threads_numerator = profile->active_threads_numerator,
            .active_threads_denominator = profile->active_threads_denominator,
            .num_allocs = profile->num_allocs,
            .memory_total = profile->memory_total,
            .memory_current = profile->memory_current,
            .memory_peak = profile->memory_peak,
        };
        emit_row(TABLE_PROFILE_ROWS, &row, sizeof row, WARPLOG_HOST, CELL_NULL, CELL_NULL);
    }
}
