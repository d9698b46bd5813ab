#include "analyzer/import/chrome/vocabulary.h"

#include "store/gpu_records.h"

static const term categories[] = {
    TERM("cpu_op", ACTIVITY_HOST),
    TERM("python_function", ACTIVITY_PYTHON),
    TERM("cuda_runtime", ACTIVITY_CALL),
    TERM("cuda_driver", ACTIVITY_CALL),
    TERM("kernel", ACTIVITY_KERNEL),
    TERM("gpu_memcpy", ACTIVITY_COPY),
    TERM("gpu_memset", ACTIVITY_MEMSET),
    TERM("cuda_sync", ACTIVITY_WAIT),
    TERM("gpu_user_annotation", ACTIVITY_IGNORED),
    TERM("cuda_event", ACTIVITY_IGNORED),
    TERM("cuda_profiler_range", ACTIVITY_IGNORED),
    TERM("external_correlation", ACTIVITY_IGNORED),
    TERM("warplog_range", ACTIVITY_OWN_RANGE),
    TERM("warplog_graph", ACTIVITY_OWN_GRAPH),
    TERM("Kernel", ACTIVITY_KERNEL),
    TERM("Memcpy", ACTIVITY_COPY),
    TERM("Memset", ACTIVITY_MEMSET),
    {0},
};

/* Early ROCm files list these among the kernels. */
static const term disguised_kernels[] = {
    TERM("CopyHostToDevice", ACTIVITY_COPY),   TERM("CopyDeviceToHost", ACTIVITY_COPY),
    TERM("CopyDeviceToDevice", ACTIVITY_COPY), TERM("FillBuffer", ACTIVITY_MEMSET),
    TERM("Marker", ACTIVITY_IGNORED),          {0},
};

static const term directions[] = {
    TERM("Memcpy HtoD", COPY_HOST_TO_DEVICE),
    TERM("Memcpy DtoH", COPY_DEVICE_TO_HOST),
    TERM("Memcpy DtoD", COPY_DEVICE_TO_DEVICE),
    TERM("Memcpy HtoH", COPY_HOST_TO_HOST),
    TERM("Memcpy PtoP", COPY_PEER_TO_PEER),
    TERM("Memcpy HtoA", COPY_HOST_TO_ARRAY),
    TERM("Memcpy AtoH", COPY_ARRAY_TO_HOST),
    TERM("Memcpy AtoA", COPY_ARRAY_TO_ARRAY),
    TERM("Memcpy AtoD", COPY_ARRAY_TO_DEVICE),
    TERM("Memcpy DtoA", COPY_DEVICE_TO_ARRAY),
    TERM("CopyHostToDevice", COPY_HOST_TO_DEVICE),
    TERM("CopyDeviceToHost", COPY_DEVICE_TO_HOST),
    TERM("CopyDeviceToDevice", COPY_DEVICE_TO_DEVICE),
    {0},
};

static const term waits[] = {
    TERM("Event Sync", WAIT_KIND_HOST_FOR_EVENT),
    TERM("Stream Wait Event", WAIT_KIND_STREAM_FOR_EVENT),
    TERM("Stream Sync", WAIT_KIND_HOST_FOR_STREAM),
    TERM("Context Sync", WAIT_KIND_HOST_FOR_DEVICE),
    {0},
};

/* The profiler's own spans and marks are under these in place of a pid. */
static bool is_profilers_own(const field_set *event) {
    text_view pid = field_text(event, FIELD_PID);
    return text_is(pid, "Spans") || text_is(pid, "Traces") ||
           text_is(field_text(event, FIELD_NAME), "Record Window End");
}

activity_kind kineto_activity(const field_set *event) {
    text_view category = field_text(event, FIELD_CATEGORY);
    int kind = term_meaning(categories, category, -1);
    if (kind == ACTIVITY_KERNEL) {
        return (activity_kind)term_meaning(disguised_kernels, field_text(event, FIELD_NAME), kind);
    }
    if (kind >= 0) {
        return (activity_kind)kind;
    }
    /* "Runtime" until 2022, and "xpu_runtime", "privateuse1_driver" and the like. */
    if (field_is_present(event, FIELD_CORRELATION) &&
        (strcasestr(category.bytes, "runtime") || strstr(category.bytes, "_driver"))) {
        return ACTIVITY_CALL;
    }
    return is_profilers_own(event) ? ACTIVITY_IGNORED : ACTIVITY_HOST;
}

const char *kineto_copy_name(text_view name) {
    const char *places = strstr(name.bytes, " (");
    text_view head = {name.bytes, places ? (size_t)(places - name.bytes) : name.length};
    int kind = term_meaning(directions, head, COPY_UNKNOWN);
    return kind == COPY_UNKNOWN ? NULL : copy_name(kind);
}

int64_t kineto_copy_is_pageable(text_view name) {
    if (strstr(name.bytes, "Pageable")) {
        return 1;
    }
    /* ROCm says "Host", of either kind. */
    bool is_vague =
        strstr(name.bytes, "Host") || strstr(name.bytes, "Unknown") || strchr(name.bytes, '?');
    return strstr(name.bytes, " -> ") && !is_vague ? 0 : CELL_NULL;
}

bool kineto_collective_joins_all(text_view name) {
    return strcasestr(name.bytes, "all") || strstr(name.bytes, "reduce_scatter") ||
           strstr(name.bytes, "barrier");
}

int64_t kineto_wait_kind(text_view name) {
    int kind = term_meaning(waits, name, -1);
    return kind < 0 ? CELL_NULL : kind;
}
