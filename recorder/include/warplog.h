/* warplog: records what a program does with its memory and its time into a SQLite trace.
 *
 *     warplog_arena pool = warplog_arena_create("pool", WARPLOG_HOST);
 *     warplog_arena_reserve(pool, (uintptr_t)memory, size);
 *     warplog_arena_alloc(pool, (uintptr_t)block, 256, warplog_intern("weights"));
 *
 * Link with -lwarplog, then run under `warplog record` or call warplog_open. Every function may be
 * called from any thread, leaves errno alone and never calls malloc. None is async-signal-safe.
 * With no recording an event costs one branch, and -DWARPLOG_DISABLE compiles every call out.
 * Handles are small values; an all-zero handle means "none" and is always accepted.
 */
#ifndef WARPLOG_H
#define WARPLOG_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef WARPLOG_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WARPLOG_FUNCTION(type, signature)                                                          \
    static inline type signature {                                                                 \
        return (type)0;                                                                            \
    }
#define WARPLOG_PROCEDURE(signature)                                                               \
    static inline void signature {}
#else
#define WARPLOG_FUNCTION(type, signature) __attribute__((visibility("default"))) type signature;
#define WARPLOG_PROCEDURE(signature) WARPLOG_FUNCTION(void, signature)
#endif

typedef uint32_t warplog_name;
typedef uint32_t warplog_arena;
typedef uint64_t warplog_checkpoint;
typedef uint64_t warplog_run;
typedef uint64_t warplog_stage;

#define WARPLOG_HOST (-1)         /* as a device */
#define WARPLOG_UNKNOWN INT64_MIN /* as a stream, time or count that was not measured */

/* clang-format off */

/* ---- Recording ---- */

typedef struct warplog_options {
    size_t size;           /* sizeof(warplog_options) */
    const char *spool_dir; /* where to put the spool; NULL for beside the trace */
    uint64_t spool_bytes;  /* the most that each process may spool; 0 for 256 MiB */
    bool overwrite;        /* replace an existing file */
    bool drop_when_full;   /* drop and count events at once, instead of waiting for room */
    bool packed;           /* store events compressed, as `warplog record --packed` does */
} warplog_options;

/* Starts recording this process and its descendants. `path` expands %p, %h, %n and %q{VAR}, and
 * `options` may be NULL. Under `warplog record` it joins that recording instead. Returns 0 or
 * -errno: -EEXIST if the file exists, -EALREADY if this process has one open. */
WARPLOG_FUNCTION(int, warplog_open(const char *path, const warplog_options *options))
/* Returns 0 once every event so far is committed, or -errno if the collector stopped working. */
WARPLOG_FUNCTION(int, warplog_flush(void))
/* Flushes and stops recording; also runs at exit. Under `warplog record` it only flushes. */
WARPLOG_FUNCTION(int, warplog_close(void))
WARPLOG_FUNCTION(bool, warplog_is_recording(void))
/* Nanoseconds from the trace's start, or WARPLOG_UNKNOWN with no recording. */
WARPLOG_FUNCTION(int64_t, warplog_now(void))

/* Equal texts give equal names, valid for the life of the process. It takes a lock, so call it
 * outside hot loops. Text beyond 16 KiB is cut. */
WARPLOG_FUNCTION(warplog_name, warplog_intern(const char *text))
WARPLOG_PROCEDURE(warplog_thread_name(const char *text))

/* ---- Arenas ----
 * Calls on one arena are replayed in the order in which they were made, so make them where the
 * allocator's own order is fixed: under its lock. */

typedef enum warplog_layout {
    WARPLOG_CONTIGUOUS, /* a block needs one hole that is large enough */
    WARPLOG_PAGED,      /* holes are harmless, as in a KV cache */
    WARPLOG_OPAQUE      /* only a reserved total is known */
} warplog_layout;

/* While an arena of that name and device exists, another is called "name #2". After it has been
 * destroyed, the next one carries its figures on. */
WARPLOG_FUNCTION(warplog_arena, warplog_arena_create(const char *name, int device))
WARPLOG_FUNCTION(warplog_arena, warplog_arena_create_with_layout(const char *name, int device,
                                                                 warplog_layout layout))
/* Frees its blocks and releases its segments. */
WARPLOG_PROCEDURE(warplog_arena_destroy(warplog_arena arena))

/* A segment joins the arena, changes its size in place, and leaves. */
WARPLOG_PROCEDURE(warplog_arena_reserve(warplog_arena arena, uint64_t address, uint64_t bytes))
WARPLOG_PROCEDURE(warplog_arena_resize(warplog_arena arena, uint64_t address, uint64_t bytes))
WARPLOG_PROCEDURE(warplog_arena_release(warplog_arena arena, uint64_t address))
/* For an opaque arena, in place of segments: the total that it now reserves. */
WARPLOG_PROCEDURE(warplog_arena_set_capacity(warplog_arena arena, uint64_t bytes))

/* `bytes` is what the allocator charged, padding included. */
WARPLOG_PROCEDURE(warplog_arena_alloc(warplog_arena arena, uint64_t address, uint64_t bytes,
                                      warplog_name tag))
WARPLOG_PROCEDURE(warplog_arena_alloc_detailed(warplog_arena arena, uint64_t address,
                                               uint64_t bytes, warplog_name tag,
                                               uint64_t requested_bytes, int64_t stream))
/* Call it once the block is reusable. */
WARPLOG_PROCEDURE(warplog_arena_free(warplog_arena arena, uint64_t address))
WARPLOG_PROCEDURE(warplog_arena_fail(warplog_arena arena, uint64_t bytes, warplog_name tag))
/* Frees every block and drops every checkpoint. */
WARPLOG_PROCEDURE(warplog_arena_reset(warplog_arena arena))
WARPLOG_FUNCTION(warplog_checkpoint, warplog_arena_checkpoint(warplog_arena arena))
/* Frees what was allocated after the checkpoint, and uses up that checkpoint and later ones. */
WARPLOG_PROCEDURE(warplog_arena_rollback(warplog_arena arena, warplog_checkpoint checkpoint))

WARPLOG_PROCEDURE(warplog_defrag_begin(warplog_arena arena, warplog_name strategy))
WARPLOG_PROCEDURE(warplog_defrag_move(warplog_arena arena, uint64_t from, uint64_t to))
WARPLOG_PROCEDURE(warplog_defrag_end(warplog_arena arena, bool succeeded))

/* ---- Pipelines ---- */

/* Runs may overlap, and end on any thread. */
WARPLOG_FUNCTION(warplog_run, warplog_pipeline_begin(warplog_name pipeline))
WARPLOG_PROCEDURE(warplog_pipeline_end(warplog_run run))
/* Attaches a number of your own to a run: its frame, its batch size. */
WARPLOG_PROCEDURE(warplog_pipeline_number(warplog_run run, int64_t number))

/* Stages nest, and end on the thread that began them. */
WARPLOG_PROCEDURE(warplog_stage_begin(warplog_run run, warplog_name stage))
WARPLOG_PROCEDURE(warplog_stage_end(void))
/* These don't nest, and end on any thread. */
WARPLOG_FUNCTION(warplog_stage, warplog_async_stage_begin(warplog_run run, warplog_name stage))
WARPLOG_PROCEDURE(warplog_async_stage_end(warplog_stage stage))

/* ---- Measurements ----
 * Times are on warplog_now's axis. A struct starts with its size, so that it can grow. */

WARPLOG_PROCEDURE(warplog_counter(warplog_name counter, double value))
/* Declares useful operations done on a device, for operations per joule. */
WARPLOG_PROCEDURE(warplog_work(int device, double operations))
/* Counts something that an event source lost, in the trace's `problems`. */
WARPLOG_PROCEDURE(warplog_problem(warplog_name kind, warplog_name detail, int64_t count))

typedef struct warplog_graph_timing {
    size_t size;
    warplog_name graph;
    int device;
    int64_t stream;
    int64_t thread;      /* the launching thread, from warplog_thread_id; 0 for the caller */
    int64_t launch_ns;   /* when the host began the launch call */
    int64_t start_ns;    /* when the device began */
    int64_t duration_ns; /* on the device */
    int64_t operations;  /* inside this launch, as the program counts them */
    int64_t correlation; /* from warplog_graph_correlation, so that the launch counts once */
} warplog_graph_timing;

#define WARPLOG_GRAPH_TIMING_INIT                                                                  \
    {sizeof(warplog_graph_timing), 0, 0, WARPLOG_UNKNOWN, 0, WARPLOG_UNKNOWN, WARPLOG_UNKNOWN,     \
     WARPLOG_UNKNOWN, WARPLOG_UNKNOWN, WARPLOG_UNKNOWN}

WARPLOG_FUNCTION(int64_t, warplog_thread_id(void))
/* Whether `warplog record` is tracing this process's CUDA calls, so that you need not. */
WARPLOG_FUNCTION(bool, warplog_traces_cuda(void))
/* Call it once, right after cudaGraphLaunch. WARPLOG_UNKNOWN unless that launch was traced. */
WARPLOG_FUNCTION(int64_t, warplog_graph_correlation(void))
WARPLOG_PROCEDURE(warplog_graph_record(const warplog_graph_timing *timing))
/* Records a call that this thread made into a GPU API. One whose name ends in "Synchronize" counts
 * as blocked on the device. */
WARPLOG_PROCEDURE(warplog_api_call(warplog_name call, int64_t start_ns, int64_t duration_ns))
/* Records this rank's part in an operation that none leaves before all have entered, such as an
 * all-reduce. Every rank gives it the same communicator and sequence number. */
WARPLOG_PROCEDURE(warplog_collective(warplog_name communicator, int64_t sequence, int64_t start_ns,
                                     int64_t duration_ns))

/* What a device did during an interval. NAN is "not measured". Where only a ratio is known, give
 * ratio * duration_ns and duration_ns as the pair. */
typedef struct warplog_hardware_sample {
    size_t size;
    warplog_name source;
    int device;
    int64_t start_ns, duration_ns;
    double active_lanes, issued_lanes; /* 32 are issued per warp instruction */
    double dram_moved, dram_possible;  /* bytes */
    double l2_hits, l2_lookups;
    double sm_active, sm_elapsed;      /* cycles */
    double instructions;               /* thread instructions */
    double joules;
} warplog_hardware_sample;

#define WARPLOG_HARDWARE_SAMPLE_INIT                                                               \
    {sizeof(warplog_hardware_sample), 0, 0, WARPLOG_UNKNOWN, WARPLOG_UNKNOWN,                      \
     NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}

WARPLOG_PROCEDURE(warplog_hardware_record(const warplog_hardware_sample *sample))

/* Totals from the program's own sampling profiler, as <warplog_halide.h> reads them. Each is the
 * growth since the last record for that pipeline and stage, except the first two and the peak. */
typedef struct warplog_profile {
    size_t size;
    warplog_name pipeline;
    warplog_name stage;  /* 0 for the whole pipeline */
    int64_t stage_id;    /* for a pipeline, the id of its first stage */
    int64_t stage_count; /* this and the next two are WARPLOG_UNKNOWN for a stage */
    int64_t runs, samples;
    int64_t time_ns;
    int64_t active_threads_numerator, active_threads_denominator;
    int64_t num_allocs, memory_total, memory_current, memory_peak;
} warplog_profile;

WARPLOG_PROCEDURE(warplog_profile_record(const warplog_profile *profile))

/* clang-format on */

#ifdef WARPLOG_DISABLE
#pragma GCC diagnostic pop
#endif
#undef WARPLOG_FUNCTION
#undef WARPLOG_PROCEDURE

#ifdef __cplusplus
}
#endif

#endif
