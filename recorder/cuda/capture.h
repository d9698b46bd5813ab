/* Capture of an unmodified CUDA program: what this folder's files share.
 *
 *     the program's threads   callbacks.c: contexts, graph nodes, mappings, failed allocations
 *     CUPTI's thread          buffers.c -> activity.c, memory.c, waits.c -> the spool
 *     the flusher             flusher.c: asks for buffers every 100 ms, and follows the window
 *     the sampler             hardware.c: NVML and PM sampling
 *
 * `lock` is never held across a call into NVIDIA's libraries. A forked child touches none of this.
 */
#ifndef WARPLOG_RECORDER_CUDA_CAPTURE_H
#define WARPLOG_RECORDER_CUDA_CAPTURE_H

#include "base/map.h"
#include "recorder/library/emit.h"
#include "recorder/nvidia/libraries.h"

#include <pthread.h>
#include <warplog.h>

/* ---- injection.c ---- */

typedef struct {
    pthread_t thread;
    bool is_running;
    _Atomic uint32_t id; /* the system's, by which its own CUDA calls are left out */
    _Atomic uint32_t doorbell;
    _Atomic bool must_stop;
} helper_thread;

typedef struct {
    capture_settings settings;
    capture_state *shared;
    _Atomic bool has_cupti; /* once false, CUPTI is left alone */
    failure no_cupti;
    _Atomic bool is_forked_child;
    _Atomic bool is_driver_ready;
    helper_thread flusher, sampler;
    pthread_mutex_t lock;
    /* Held while the sampler may load a library. A child forked in the middle of that would abort
     * at its own next dlopen, so a fork waits. Recursive, since those libraries may fork. */
    pthread_mutex_t loading_lock;
} cuda_capture;

extern cuda_capture capture;

void report_problem(const char *kind, const char *detail, int64_t count);
/* Sleeps until `rings` is out of date, the window's next deadline, or `until_ns`. */
void helper_sleep(helper_thread *self, uint32_t rings, int64_t until_ns);
void wake_helpers(void);
/* Has the capture end at the exit before the libraries loaded so far destroy their state. */
void finish_before_loaded_libraries(void);

/* ---- flusher.c, hardware.c ---- */

void *run_flusher(void *unused);
/* A call that began then has returned, so CUPTI must have a record of it. */
void flusher_expect_record(int64_t began_ns);
void *run_sampler(void *unused);

/* ---- tracing.c ---- */

bool tracing_start(failure *error);
/* Turns CUPTI's timing records on or off, as the capture window now asks. */
void tracing_follow_window(void);
/* Whether timing records have been on since that time. */
bool tracing_was_on_since(int64_t time_ns);

/* ---- callbacks.c ---- */

void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void *data);
bool callbacks_enable(failure *error);

/* ---- calls.c: CUDA's functions, and the calls made to them ---- */

typedef enum {
    CALL_TIMED,   /* only its activity record matters */
    CALL_IGNORED, /* too frequent and too short to be worth a row */
    /* The rest have a callback. */
    CALL_NOTED,
    CALL_MAPPING,
    CALL_GRAPH_LAUNCH,
    CALL_PROFILER_START,
    CALL_PROFILER_STOP
} call_role;

enum {
    CALL_ID_LIMIT = 2048
};

void calls_learn_names(void);
call_role call_role_of(CUpti_CallbackDomain domain, CUpti_CallbackId id);
warplog_name call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id);
/* CUPTI's 32 bits, made unique across their wrapping; CELL_NULL for none. */
int64_t full_correlation(uint32_t correlation);

/* What a callback knew of a call, for its activity records, which name no thread. */
typedef struct {
    int64_t thread; /* CELL_NULL if there was no callback, or it is forgotten */
    warplog_name stack;
    bool is_mapping, is_forgotten;
} call_note;

void call_take_note(uint32_t correlation, bool is_mapping);
void call_note_stack(uint32_t correlation, warplog_name stack);
call_note call_find_note(uint32_t correlation);

/* ---- buffers.c ---- */

void CUPTIAPI buffer_requested(uint8_t **bytes, size_t *size, size_t *record_limit);
void CUPTIAPI buffer_completed(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                               size_t used);
/* Keeps zeroed buffers ready, so that the program's threads need not make them. */
void buffers_stock(void);

/* Times are INT64_MAX where CUPTI holds no buffer with records. */
typedef struct {
    int64_t oldest_lent_ns, longest_idle_since_ns;
    int64_t last_exchange_ns; /* when CUPTI last asked for a buffer or returned one */
    int64_t last_use_ns;      /* or may have written to one */
} buffer_survey;

buffer_survey buffers_survey(void);
/* Records the finished work in buffers that unfinished work has long held back. It reads copies, so
 * that CUPTI can still complete the rest. */
void buffers_rescue(void);

/* ---- clock.c ---- */

/* Ties CUPTI's clock to the trace's at this moment. Takes the lock. */
void clock_take_pair(void);
/* These need the lock. Zero or reversed times become nulls, and count as a problem. */
int64_t clock_to_trace(uint64_t timestamp);
void clock_interval(uint64_t start, uint64_t end, int64_t *start_ns, int64_t *duration_ns);

/* ---- devices.c ---- */

/* Records the GPUs, and numbers them for the trace. False while the driver isn't ready. */
bool devices_describe(void);
/* In any other mode, calls on this thread could ruin another thread's graph capture. */
void devices_relax_capture_mode(void);
/* NULL unless it has been described and has a context. */
const gpu_identity *device_in_use(int ordinal);
void devices_add_context(CUcontext context);
/* Needs the lock. WARPLOG_HOST if it is unknown. */
int device_of_context(uint32_t context);

/* ---- activity.c, waits.c, memory*.c, graph_nodes.c. The decode_ functions need the lock. ---- */

void decode_record(const CUpti_Activity *record);
/* Whether a record that CUPTI still holds has times, and ended between then and now. Needs the
 * lock. */
bool record_has_ended(const CUpti_Activity *record, int64_t since_ns);
void decode_wait(const CUpti_ActivitySynchronization *record);
void decode_event(const CUpti_ActivityCudaEvent *record);
/* Records the waits for events that arrived before that time. Nothing older may still be due. */
void waits_settle(int64_t before_ns);
void decode_memory(const CUpti_ActivityMemory3 *record);
void decode_pool(const CUpti_ActivityMemoryPool2 *record);
/* At the exit of a driver call. */
void memory_after_call(CUpti_CallbackId id, const CUpti_CallbackData *call);
void graph_node_changed(CUpti_CallbackId change, const CUpti_GraphData *graph);

/* Out of memory, the key stays unknown. */
static inline void remember(map *table, uint64_t key, int64_t value) {
    if (key != (uint64_t)MAP_VACANT) {
        map_set(table, (int64_t)key, value);
    }
}

static inline int64_t device_or_null(int ordinal) {
    return ordinal >= 0 ? trace_device(ordinal) : CELL_NULL;
}

/* CUDA 13.2 changed "no stream" from all ones to 0. */
static inline int64_t stream_or_null(uint32_t stream) {
    return stream == 0 || stream == UINT32_MAX ? CELL_NULL : stream;
}

#endif
