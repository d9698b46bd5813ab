/* What `warplog record` asks of its processes, and what they settle among themselves: when timing
 * events are wanted, and which GPU is which. All zero asks for everything that the program records
 * by itself, and nothing from CUDA. */
#ifndef WARPLOG_RECORDER_SPOOL_CAPTURE_H
#define WARPLOG_RECORDER_SPOOL_CAPTURE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* As a capture range: from cudaProfilerStart to cudaProfilerStop. */
#define PROFILER_API_RANGE "cudaProfilerApi"
/* Kinds of problem that both a process and `warplog record` name. */
#define PROBLEM_NO_GPU_TRACE "GPU work not recorded"
#define PROBLEM_NO_COUNTERS "counters not sampled"
#define PROBLEM_RIVAL "rival profiler"

enum {
    CAPTURE_DEVICE_LIMIT = 64,
    CAPTURE_SPAN_LIMIT = 2048 /* the last one never ends */
};

typedef struct {
    bool traces_cuda, traces_whole_graphs, samples_nvml, samples_counters, captures_stacks;
    int64_t counter_interval_ns;
    int64_t hang_timeout_ns;       /* 0 for none */
    int64_t delay_ns, duration_ns; /* 0 for none */
    char range[256];               /* empty for none */
} capture_settings;

/* A time during which some thread was inside the capture range. 0 is "not yet". */
typedef struct {
    _Atomic int64_t begin_ns, end_ns;
} capture_span;

typedef struct {
    capture_settings settings;
    /* The number of spans, and in the low half how many threads are inside the last. */
    _Atomic uint64_t span_state;
    capture_span spans[CAPTURE_SPAN_LIMIT];
    /* By the trace's number for a GPU: a hash of its UUID, and until when a process has claimed the
     * sampling of it. */
    _Atomic uint64_t device_keys[CAPTURE_DEVICE_LIMIT];
    _Atomic int64_t sampling_leases[CAPTURE_DEVICE_LIMIT];
} capture_state;

static inline bool capture_has_window(const capture_settings *settings) {
    return settings->delay_ns != 0 || settings->duration_ns != 0 || settings->range[0] != '\0';
}

void capture_enter_range(capture_state *capture, int64_t now_ns);
void capture_leave_range(capture_state *capture, int64_t now_ns);
/* Whether timing events that start at that time are wanted. */
bool capture_is_open(const capture_state *capture, int64_t time_ns);
bool capture_has_opened(const capture_state *capture, int64_t now_ns);
/* When the delay or the duration next runs out, or INT64_MAX. */
int64_t capture_next_deadline(const capture_state *capture, int64_t now_ns);
/* The trace's number for the GPU with that key: `ordinal` unless another GPU has it. */
int capture_number_device(capture_state *capture, int ordinal, uint64_t key);

#endif
