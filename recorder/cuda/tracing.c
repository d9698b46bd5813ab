/* Which activity records CUPTI makes. Outside the capture window it makes no timing records, so the
 * program runs there at nearly its own speed. */
#include "recorder/cuda/capture.h"

#include "base/array.h"

#include <stdio.h>

static const CUpti_ActivityKind lasting_kinds[] = {
    CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_MEMORY_POOL, CUPTI_ACTIVITY_KIND_STREAM};

/* Never KERNEL, which would run kernels one at a time. GRAPH_TRACE replaces the records of a
 * graph's nodes, and comes last so that it can be left out. */
static const CUpti_ActivityKind timing_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_RUNTIME,           CUPTI_ACTIVITY_KIND_DRIVER,
    CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,   CUPTI_ACTIVITY_KIND_CUDA_EVENT,
    CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
};

static _Atomic int64_t on_since_ns = INT64_MAX;

static void enable(const CUpti_ActivityKind *kinds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        failure error;
        char action[64];
        snprintf(action, sizeof action, "enable activity kind %d", (int)kinds[i]);
        if (!cupti_check(cupti.ActivityEnable(kinds[i]), action, &error)) {
            report_problem(PROBLEM_NO_GPU_TRACE, error.message, 1);
        }
    }
}

/* Enabling a kind undoes this. Where CUPTI can't filter, the decoder does. */
static void filter_calls(void) {
    for (CUpti_CallbackId id = 0; cupti.ActivityEnableDriverApi && id < CALL_ID_LIMIT; id++) {
        if (call_role_of(CUPTI_CB_DOMAIN_RUNTIME_API, id) == CALL_IGNORED) {
            cupti.ActivityEnableRuntimeApi(id, 0);
        }
        if (call_role_of(CUPTI_CB_DOMAIN_DRIVER_API, id) == CALL_IGNORED) {
            cupti.ActivityEnableDriverApi(id, 0);
        }
    }
    if (cupti.ActivityEnableAllSyncRecords != NULL) {
        cupti.ActivityEnableAllSyncRecords(0);
    }
}

static void switch_timing(bool on) {
    size_t count = COUNT_OF(timing_kinds) - !capture.settings.traces_whole_graphs;
    if (on) {
        enable(timing_kinds, count);
        filter_calls();
    }
    atomic_store(&on_since_ns, on ? warplog_now() : INT64_MAX);
    atomic_store(&recording.traces_cuda, on);
    for (size_t i = 0; !on && i < count; i++) {
        cupti.ActivityDisable(timing_kinds[i]);
    }
}

/* A thread that finds another one switching leaves the rest to it, and so never waits. */
void tracing_follow_window(void) {
    static atomic_flag is_switching = ATOMIC_FLAG_INIT;
    while (capture.has_cupti &&
           capture_is_open(capture.shared, warplog_now()) != warplog_traces_cuda() &&
           !atomic_flag_test_and_set(&is_switching)) {
        bool is_open = capture_is_open(capture.shared, warplog_now());
        if (is_open != warplog_traces_cuda()) {
            switch_timing(is_open);
        }
        atomic_flag_clear(&is_switching);
    }
}

bool tracing_was_on_since(int64_t time_ns) {
    return atomic_load(&on_since_ns) <= time_ns;
}

static bool turn_on(CUpti_ActivityAttribute attribute, failure *error) {
    uint8_t on = 1;
    size_t size = sizeof on;
    return cupti_check(cupti.ActivitySetAttribute(attribute, &size, &on), "set up buffers", error);
}

/* No timestamp callback is registered: from 12.6 Update 2 to 13.1 one corrupts kernels' times. */
bool tracing_start(failure *error) {
    calls_learn_names();
    clock_take_pair();
    buffers_stock();
    if (!cupti_check(cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "name threads",
                     error) ||
        !turn_on(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, error) ||
        /* Until 12.6 Update 2, one thread could not safely flush the buffer of another. */
        (cupti.version > CUPTI_12_6 &&
         !turn_on(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, error)) ||
        !cupti_check(cupti.ActivityRegisterCallbacks(buffer_requested, buffer_completed),
                     "take buffers", error) ||
        !callbacks_enable(error)) {
        return false;
    }
    enable(lasting_kinds, COUNT_OF(lasting_kinds));
    tracing_follow_window();
    return true;
}
