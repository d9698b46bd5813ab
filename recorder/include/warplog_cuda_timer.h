/* The inside of <warplog_cuda.h>, not an interface: a timed launch, and the end of a recording. */
#ifndef WARPLOG_CUDA_TIMER_H
#define WARPLOG_CUDA_TIMER_H

#include "warplog_cuda_pool.h"

#include <poll.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns whether any launch is still running. */
static inline bool warplog_timer_poll(void) {
    bool running = false;
    pthread_mutex_lock(&warplog_timers_v1_lock);
    for (warplog_timer_pool *pool = warplog_timers_v1.pools; pool != NULL; pool = pool->next) {
        warplog_timer_sweep(pool);
        running = running || pool->oldest != NULL;
    }
    pthread_mutex_unlock(&warplog_timers_v1_lock);
    return running;
}

static inline void warplog_timer_finish(void) {
    /* A forked child can't use CUDA, and its parent records these launches. */
    if (__atomic_load_n(&warplog_timers_v1.owner, __ATOMIC_RELAXED) != getpid()) {
        return;
    }
    bool running = warplog_timer_poll();
    for (int waited = 0; running && waited < WARPLOG_TIMER_FINISH_MS; waited += 2) {
        poll(NULL, 0, 2);
        running = warplog_timer_poll();
    }
    pthread_mutex_lock(&warplog_timers_v1_lock);
    for (warplog_timer_pool *pool = warplog_timers_v1.pools; pool != NULL; pool = pool->next) {
        if (running) {
            warplog_timer_give_up(pool, "they were still running at the end");
        }
        pool->anchor = NULL; /* another recording has another time axis */
    }
    pthread_mutex_unlock(&warplog_timers_v1_lock);
}

static inline void warplog_timer_at_exit(void) {
    warplog_timer_finish();
    __atomic_store_n(&warplog_timers_v1.owner, 0, __ATOMIC_RELAXED);
}

static inline bool warplog_timer_capture_status(CUstream stream, CUstreamCaptureStatus *capture) {
    CUresult status = warplog_timers_v1.cu.StreamIsCapturing(stream, capture);
    /* In a thread's first call there is no context yet. Bind the one that the launch would. */
    int device = 0;
    if ((status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED) &&
        cudaGetDevice(&device) == cudaSuccess && cudaSetDevice(device) == cudaSuccess) {
        status = warplog_timers_v1.cu.StreamIsCapturing(stream, capture);
    }
    return status == CUDA_SUCCESS;
}

/* Returns a timer for the stream, with its device and id filled in, or NULL. */
static inline warplog_timer *warplog_timer_acquire(CUstream stream, warplog_timer_pool **pool) {
    CUcontext context = NULL;
    CUstreamCaptureMode mode;
    if (!WARPLOG_CU(StreamGetCtx, stream, &context) || !warplog_timer_enter(context, &mode)) {
        return NULL;
    }
    warplog_timer *timer = NULL;
    CUdevice device = 0;
    unsigned long long stream_id = 0;
    if (WARPLOG_CU(CtxGetDevice, &device) && WARPLOG_CU(StreamGetId, stream, &stream_id)) {
        pthread_mutex_lock(&warplog_timers_v1_lock);
        *pool = warplog_timer_find_pool(context);
        timer = *pool != NULL ? warplog_timer_take(*pool) : NULL;
        pthread_mutex_unlock(&warplog_timers_v1_lock);
    }
    warplog_timer_leave(mode);
    if (timer != NULL) {
        const warplog_graph_timing unknown = WARPLOG_GRAPH_TIMING_INIT;
        timer->timing = unknown;
        timer->timing.device = device;
        timer->timing.stream = (int64_t)stream_id;
    }
    return timer;
}

static inline void warplog_timer_hand_back(warplog_timer_pool *pool, warplog_timer *timer,
                                           bool in_flight) {
    pthread_mutex_lock(&warplog_timers_v1_lock);
    if (in_flight) {
        *(pool->newest != NULL ? &pool->newest->next : &pool->oldest) = timer;
        pool->newest = timer;
    } else {
        warplog_timer_release(pool, timer);
    }
    /* Registered after CUDA's own handlers and the recording's, so that it runs before them. */
    if (__atomic_load_n(&warplog_timers_v1.owner, __ATOMIC_RELAXED) == 0) {
        __atomic_store_n(&warplog_timers_v1.owner, getpid(), __ATOMIC_RELAXED);
        atexit(warplog_timer_at_exit);
    }
    pthread_mutex_unlock(&warplog_timers_v1_lock);
}

static inline cudaError_t warplog_timer_launch(warplog_name name, cudaGraphExec_t graph,
                                               cudaStream_t stream, int64_t operations) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    CUstream target = stream != NULL ? stream : CU_STREAM_PER_THREAD;
#else
    CUstream target = stream;
#endif
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    bool usable = warplog_timer_load() && warplog_timer_capture_status(target, &capture);
    if (usable && capture != CU_STREAM_CAPTURE_STATUS_NONE) {
        return cudaGraphLaunch(graph, stream); /* nothing runs now, so there is nothing to time */
    }
    warplog_timer_pool *pool = NULL;
    warplog_timer *timer = usable ? warplog_timer_acquire(target, &pool) : NULL;

    int64_t launch_ns = warplog_now();
    bool timed = timer != NULL && WARPLOG_CU(EventRecord, timer->start, target);
    cudaError_t status = cudaGraphLaunch(graph, stream);
    timed = timed && status == cudaSuccess && WARPLOG_CU(EventRecord, timer->end, target);

    if (timer != NULL) {
        timer->timing.graph = name;
        timer->timing.thread = warplog_thread_id();
        timer->timing.launch_ns = launch_ns;
        timer->timing.operations = operations;
        timer->timing.correlation = warplog_graph_correlation();
        warplog_timer_hand_back(pool, timer, timed);
        warplog_timer_poll();
    }
    if (!timed && status == cudaSuccess) {
        warplog_timer_lost("too many were in flight, or CUDA gave no event");
    }
    return status;
}

#undef WARPLOG_CU

#ifdef __cplusplus
}
#endif

#endif
