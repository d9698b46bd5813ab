/* Times CUDA graph launches on the device, for the `graph` report. Needs CUDA 12 or later.
 *
 *     warplog_cuda_graph_launch(warplog_intern("decode"), graph, stream, WARPLOG_UNKNOWN);
 *     warplog_cuda_stream_synchronize(stream);
 *
 * A wrapper does and returns exactly what the CUDA call of the same name does, and leaves
 * cudaGetLastError as that call would. Any thread may call them, on any device and stream. A launch
 * is bracketed by two events, which later calls read once they have completed: nothing waits for
 * them. A launch that could not be timed is counted in the trace's `problems`.
 */
#ifndef WARPLOG_CUDA_H
#define WARPLOG_CUDA_H

#include <cuda_runtime_api.h>
#include <warplog.h>

#ifndef WARPLOG_DISABLE
#include "warplog_cuda_timer.h"
#endif

/* Records the launches that have completed. Every wrapper does this too. */
static inline void warplog_cuda_poll(void) {
#ifndef WARPLOG_DISABLE
    if (warplog_is_recording()) {
        warplog_timer_poll();
    }
#endif
}

/* The one call that waits: up to two seconds for launches still running, which are then given up.
 * It runs at exit and in warplog_close. Call it yourself before destroying a CUDA context. */
static inline void warplog_cuda_finish(void) {
#ifndef WARPLOG_DISABLE
    warplog_timer_finish();
#endif
}

#define warplog_close() (warplog_cuda_finish(), warplog_close())

/* `operations` counts whatever one launch does, or is WARPLOG_UNKNOWN. */
static inline cudaError_t warplog_cuda_graph_launch(warplog_name name, cudaGraphExec_t graph,
                                                    cudaStream_t stream, int64_t operations) {
#ifndef WARPLOG_DISABLE
    if (warplog_is_recording()) {
        return warplog_timer_launch(name, graph, stream, operations);
    }
#endif
    (void)name, (void)operations;
    return cudaGraphLaunch(graph, stream);
}

/* Records a blocking call that began at `start_ns`, from warplog_now, and has just returned. It
 * serves the wrappers below, and waits that a framework makes on your behalf. */
static inline void warplog_cuda_synchronized(const char *call, int64_t start_ns) {
    if (warplog_is_recording() && start_ns != WARPLOG_UNKNOWN) {
        int64_t end_ns = warplog_now();
        if (end_ns >= start_ns && !warplog_traces_cuda()) {
            warplog_api_call(warplog_intern(call), start_ns, end_ns - start_ns);
        }
        warplog_cuda_poll();
    }
}

static inline cudaError_t warplog_cuda_stream_synchronize(cudaStream_t stream) {
    int64_t start_ns = warplog_now();
    cudaError_t status = cudaStreamSynchronize(stream);
    warplog_cuda_synchronized("cudaStreamSynchronize", start_ns);
    return status;
}

static inline cudaError_t warplog_cuda_event_synchronize(cudaEvent_t event) {
    int64_t start_ns = warplog_now();
    cudaError_t status = cudaEventSynchronize(event);
    warplog_cuda_synchronized("cudaEventSynchronize", start_ns);
    return status;
}

static inline cudaError_t warplog_cuda_device_synchronize(void) {
    int64_t start_ns = warplog_now();
    cudaError_t status = cudaDeviceSynchronize();
    warplog_cuda_synchronized("cudaDeviceSynchronize", start_ns);
    return status;
}

#endif
