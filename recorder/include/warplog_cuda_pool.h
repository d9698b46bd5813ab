/* The inside of <warplog_cuda.h>, not an interface: pools of events, and reading them.
 *
 * Events go through the driver API, whose failures never reach the program's cudaGetLastError. The
 * entry points come from the runtime, so there is nothing more to link. The lock is never held
 * across a call on the program's own stream, since those can block.
 */
#ifndef WARPLOG_CUDA_POOL_H
#define WARPLOG_CUDA_POOL_H

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <warplog.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#if CUDART_VERSION < 12000
#error "<warplog_cuda.h> needs CUDA 12 or later"
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WARPLOG_TIMER_POOL_LIMIT = 4096, /* launches in flight, per context */
    WARPLOG_TIMER_ANCHORS = 16,
    WARPLOG_TIMER_ANCHOR_LIFE_NS = 1000000000,
    WARPLOG_TIMER_FINISH_MS = 2000
};

/* Each with the version of its signature, as of CUDA 12.0. */
#define WARPLOG_TIMER_CALLS(CALL)                                                                  \
    CALL(CtxGetDevice, 2000)                                                                       \
    CALL(CtxGetId, 12000)                                                                          \
    CALL(CtxPopCurrent, 4000)                                                                      \
    CALL(CtxPushCurrent, 4000)                                                                     \
    CALL(EventCreate, 2000)                                                                        \
    CALL(EventElapsedTime, 2000)                                                                   \
    CALL(EventQuery, 2000)                                                                         \
    CALL(EventRecord, 2000)                                                                        \
    CALL(StreamCreate, 2000)                                                                       \
    CALL(StreamGetCtx, 9020)                                                                       \
    CALL(StreamGetId, 12000)                                                                       \
    CALL(StreamIsCapturing, 10000)                                                                 \
    CALL(ThreadExchangeStreamCaptureMode, 10010)

typedef struct warplog_timer_driver {
#define WARPLOG_TIMER_FIELD(call, version) PFN_cu##call##_v##version call;
    WARPLOG_TIMER_CALLS(WARPLOG_TIMER_FIELD)
#undef WARPLOG_TIMER_FIELD
} warplog_timer_driver;

/* An event on an idle stream of our own, which ties the device's clock to the trace's. It is
 * renewed because the clocks drift, and because elapsed times are floats. */
typedef struct warplog_timer_anchor {
    CUevent event;
    int64_t time_ns; /* the earliest that the device can have reached it */
    int users;
} warplog_timer_anchor;

typedef struct warplog_timer {
    struct warplog_timer *next;
    CUevent start, end;
    warplog_timer_anchor *anchor;
    warplog_graph_timing timing;
} warplog_timer;

/* Events belong to one context, so each context has a pool. */
typedef struct warplog_timer_pool {
    struct warplog_timer_pool *next;
    CUcontext context;
    unsigned long long context_id;
    CUstream anchor_stream;
    warplog_timer_anchor anchors[WARPLOG_TIMER_ANCHORS], *anchor;
    warplog_timer *spare, *oldest, *newest; /* those in flight are linked from the oldest */
    int size;
} warplog_timer_pool;

typedef struct warplog_timer_state {
    warplog_timer_driver cu;
    warplog_timer_pool *pools;
    bool loaded;
    pid_t owner; /* the process that has the exit handler; read without the lock */
} warplog_timer_state;

/* Weak, so that all translation units share them. */
__attribute__((weak, visibility("default"))) warplog_timer_state warplog_timers_v1;
__attribute__((weak, visibility("default"))) pthread_mutex_t warplog_timers_v1_lock =
    PTHREAD_MUTEX_INITIALIZER;

#define WARPLOG_CU(call, ...) (warplog_timers_v1.cu.call(__VA_ARGS__) == CUDA_SUCCESS)

static inline void warplog_timer_lost(const char *reason) {
    warplog_problem(warplog_intern("graph launches not timed"), warplog_intern(reason), 1);
}

/* Through the driver's own look-up. Before 12.5 the runtime's takes no version, and gives the
 * signatures of whichever runtime is loaded, which may be newer than this header. */
static inline bool warplog_timer_find_call(const char *name, void *field) {
    void *address = NULL;
    enum cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuGetProcAddress", &address, 12000, cudaEnableLegacyStream,
                                     &found);
#else
    cudaGetDriverEntryPoint("cuGetProcAddress", &address, cudaEnableLegacyStream, &found);
#endif
    PFN_cuGetProcAddress_v12000 look_up;
    memcpy((void *)&look_up, (const void *)&address, sizeof address);
    if (look_up == NULL ||
        look_up(name, &address, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) != CUDA_SUCCESS) {
        return false;
    }
    memcpy(field, (const void *)&address, sizeof address);
    return address != NULL;
}

static inline bool warplog_timer_load(void) {
    pthread_mutex_lock(&warplog_timers_v1_lock);
#define WARPLOG_TIMER_FIND(call, version)                                                          \
    warplog_timer_find_call("cu" #call, (void *)&warplog_timers_v1.cu.call) &&
    bool loaded = warplog_timers_v1.loaded || (WARPLOG_TIMER_CALLS(WARPLOG_TIMER_FIND) true);
#undef WARPLOG_TIMER_FIND
    warplog_timers_v1.loaded = loaded;
    pthread_mutex_unlock(&warplog_timers_v1_lock);
    return loaded;
}

/* In any mode but relaxed, our calls would invalidate a capture that some thread has open. */
static inline bool warplog_timer_enter(CUcontext context, CUstreamCaptureMode *saved) {
    if (!WARPLOG_CU(CtxPushCurrent, context)) {
        return false;
    }
    *saved = CU_STREAM_CAPTURE_MODE_RELAXED;
    warplog_timers_v1.cu.ThreadExchangeStreamCaptureMode(saved);
    return true;
}

static inline void warplog_timer_leave(CUstreamCaptureMode saved) {
    CUcontext context;
    warplog_timers_v1.cu.ThreadExchangeStreamCaptureMode(&saved);
    warplog_timers_v1.cu.CtxPopCurrent(&context);
}

/* ---- Pools. These functions need the lock. ---- */

static inline void warplog_timer_release(warplog_timer_pool *pool, warplog_timer *timer) {
    timer->anchor->users--;
    timer->next = pool->spare;
    pool->spare = timer;
}

static inline void warplog_timer_give_up(warplog_timer_pool *pool, const char *reason) {
    while (pool->oldest != NULL) {
        warplog_timer *timer = pool->oldest;
        pool->oldest = timer->next;
        warplog_timer_lost(reason);
        warplog_timer_release(pool, timer);
    }
    pool->newest = NULL;
}

/* cudaDeviceReset destroys our events behind our back, and using one after that can crash. The
 * context keeps its handle, but not its id. */
static inline void warplog_timer_notice_reset(warplog_timer_pool *pool) {
    unsigned long long id = 0;
    if (WARPLOG_CU(CtxGetId, pool->context, &id) && id == pool->context_id) {
        return;
    }
    warplog_timer_give_up(pool, "the device was reset, or failed, before they were read");
    while (pool->spare != NULL) {
        warplog_timer *timer = pool->spare;
        pool->spare = timer->next;
        free(timer);
    }
    memset(pool->anchors, 0, sizeof pool->anchors);
    pool->anchor = NULL;
    pool->anchor_stream = NULL;
    pool->size = 0;
    pool->context_id = id;
}

/* Records the launch or counts it as lost, unless it is still running. */
static inline bool warplog_timer_resolve(warplog_timer *timer) {
    warplog_timer_anchor *anchor = timer->anchor;
    CUresult status = warplog_timers_v1.cu.EventQuery(timer->end);
    if (status == CUDA_SUCCESS) {
        status = warplog_timers_v1.cu.EventQuery(anchor->event);
    }
    if (status == CUDA_ERROR_NOT_READY) {
        return false;
    }
    float offset_ms = 0;
    float duration_ms = 0;
    if (status != CUDA_SUCCESS ||
        !WARPLOG_CU(EventElapsedTime, &offset_ms, anchor->event, timer->start) ||
        !WARPLOG_CU(EventElapsedTime, &duration_ms, timer->start, timer->end)) {
        warplog_timer_lost("the device reported an error");
        return true;
    }
    /* Nothing starts before its launch: if it seems to, the anchor was reached later. */
    int64_t offset_ns = (int64_t)((double)offset_ms * 1e6);
    if (anchor->time_ns + offset_ns < timer->timing.launch_ns) {
        anchor->time_ns = timer->timing.launch_ns - offset_ns;
    }
    timer->timing.start_ns = anchor->time_ns + offset_ns;
    timer->timing.duration_ns = (int64_t)((double)duration_ms * 1e6);
    warplog_graph_record(&timer->timing);
    return true;
}

/* A stream completes in order, so the first launch found running spares the queries behind it. */
static inline void warplog_timer_sweep(warplog_timer_pool *pool) {
    CUstreamCaptureMode mode;
    if (pool->oldest != NULL) {
        warplog_timer_notice_reset(pool);
    }
    if (pool->oldest == NULL || !warplog_timer_enter(pool->context, &mode)) {
        return;
    }
    int64_t busy_streams[64];
    memset(busy_streams, 0xff, sizeof busy_streams);
    pool->newest = NULL;
    for (warplog_timer **link = &pool->oldest; *link != NULL;) {
        warplog_timer *timer = *link;
        int64_t *busy = &busy_streams[timer->timing.stream & 63];
        if (*busy != timer->timing.stream && warplog_timer_resolve(timer)) {
            *link = timer->next;
            warplog_timer_release(pool, timer);
        } else {
            *busy = timer->timing.stream;
            pool->newest = timer;
            link = &timer->next;
        }
    }
    warplog_timer_leave(mode);
}

static inline bool warplog_timer_have_event(CUevent *event) {
    return *event != NULL || WARPLOG_CU(EventCreate, event, CU_EVENT_DEFAULT);
}

static inline bool warplog_timer_have_anchor(warplog_timer_pool *pool) {
    if (pool->anchor != NULL &&
        warplog_now() < pool->anchor->time_ns + WARPLOG_TIMER_ANCHOR_LIFE_NS) {
        return true;
    }
    if (pool->anchor_stream == NULL &&
        !WARPLOG_CU(StreamCreate, &pool->anchor_stream, CU_STREAM_NON_BLOCKING)) {
        return false;
    }
    for (int i = 0; i < WARPLOG_TIMER_ANCHORS; i++) {
        warplog_timer_anchor *anchor = &pool->anchors[i];
        if (anchor->users == 0 && warplog_timer_have_event(&anchor->event)) {
            anchor->time_ns = warplog_now();
            pool->anchor =
                WARPLOG_CU(EventRecord, anchor->event, pool->anchor_stream) ? anchor : NULL;
            break;
        }
    }
    return pool->anchor != NULL;
}

/* The pool's context must have been entered. */
static inline warplog_timer *warplog_timer_take(warplog_timer_pool *pool) {
    if (pool->spare == NULL && pool->size == WARPLOG_TIMER_POOL_LIMIT) {
        warplog_timer_sweep(pool);
    }
    if (pool->spare == NULL && pool->size < WARPLOG_TIMER_POOL_LIMIT) {
        pool->spare = (warplog_timer *)calloc(1, sizeof(warplog_timer));
        pool->size += pool->spare != NULL;
    }
    warplog_timer *timer = pool->spare;
    if (timer == NULL || !warplog_timer_have_event(&timer->start) ||
        !warplog_timer_have_event(&timer->end) || !warplog_timer_have_anchor(pool)) {
        return NULL;
    }
    pool->spare = timer->next;
    timer->next = NULL;
    timer->anchor = pool->anchor;
    timer->anchor->users++;
    return timer;
}

static inline warplog_timer_pool *warplog_timer_find_pool(CUcontext context) {
    warplog_timer_pool **link = &warplog_timers_v1.pools;
    while (*link != NULL && (*link)->context != context) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        *link = (warplog_timer_pool *)calloc(1, sizeof(warplog_timer_pool));
    }
    if (*link != NULL) {
        (*link)->context = context;
        warplog_timer_notice_reset(*link);
    }
    return *link;
}

#ifdef __cplusplus
}
#endif

#endif
