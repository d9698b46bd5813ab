#include "device.h"

#include "base/array.h"
#include "base/clock.h"

#include <string.h>
#include <unistd.h>

enum {
    DEVICES = 2,
    MAX_NODES = 16
};

struct CUgraph_st {
    stand_in_kernel nodes[MAX_NODES];
    int count;
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
    int64_t duration_ns;
};

stand_in_controls stand_in;
_Thread_local thread_state this_thread;
int open_captures;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[DEVICES];
static ARRAY(void *) objects;
static unsigned long long last_id;
static pid_t owner;

/* ---- Shared with the driver ---- */

int stand_in_lock(void) {
    pthread_mutex_lock(&lock);
    owner = owner ? owner : getpid();
    rule(owner == getpid(), "a forked child makes no CUDA call");
    return 0;
}

void stand_in_unlock(int *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

void *new_object(size_t bytes) {
    void *object = calloc(1, bytes);
    if (object == NULL || !array_push(&objects, object)) {
        abort();
    }
    return object;
}

CUstream new_stream(void) {
    CUstream stream = new_object(sizeof *stream);
    stream->context = this_thread.contexts[this_thread.depth];
    stream->id = ++last_id;
    return stream;
}

CUstream find_stream(CUstream handle) {
    if (handle != NULL && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        return handle;
    }
    CUcontext context = this_thread.contexts[this_thread.depth];
    if (context == NULL || context->id == 0) {
        return NULL;
    }
    if (handle != CU_STREAM_PER_THREAD) {
        return &context->legacy_stream;
    }
    if (this_thread.own_stream.context != context) {
        this_thread.own_stream = (struct CUstream_st){.context = context, .id = ++last_id};
    }
    return &this_thread.own_stream;
}

void forbid_during_capture(void) {
    rule(open_captures == 0 || this_thread.mode == CU_STREAM_CAPTURE_MODE_RELAXED,
         "no unsafe call is made while any thread captures, but in relaxed mode");
}

/* ---- Devices and errors ---- */

static cudaError_t failed(cudaError_t error) {
    this_thread.last_error = error;
    return error;
}

/* What most runtime calls do first. */
static CUcontext bind_context(void) {
    rule(this_thread.depth == 0, "the program's context is current again");
    rule(this_thread.mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "the capture mode is restored");
    CUcontext context = this_thread.contexts[0] ? this_thread.contexts[0] : &contexts[0];
    if (context->id == 0) {
        *context = (struct CUctx_st){.device = (int)(context - contexts), .id = ++last_id};
        context->legacy_stream = (struct CUstream_st){.context = context, .id = ++last_id};
    }
    this_thread.contexts[0] = context;
    return context;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = DEVICES;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = this_thread.contexts[0] ? (int)(this_thread.contexts[0] - contexts) : 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    LOCKED;
    if (device < 0 || device >= DEVICES) {
        return failed(cudaErrorInvalidDevice);
    }
    this_thread.contexts[0] = &contexts[device];
    bind_context();
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    LOCKED;
    bind_context()->id = 0;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = this_thread.last_error;
    this_thread.last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaSuccess ? "no error" : "an error in the stand-in";
}

void stand_in_fault(void) {
    LOCKED;
    bind_context()->faulted = true;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    rule(cudaVersion >= 12000 && cudaVersion < 12050, "the version matches the signatures in use");
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
#endif
    (void)flags;
    rule(strcmp(symbol, "cuStreamGetCtx") != 0,
         "a function whose signature changed in 12.5 is not left to the runtime's version");
    *funcPtr = find_driver_call(symbol);
    *driverStatus = *funcPtr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return cudaSuccess;
}

/* ---- Streams ---- */

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    LOCKED;
    bind_context();
    rule(flags == cudaStreamNonBlocking, "the stand-in has no blocking streams");
    *pStream = new_stream();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    rule(stream->capture == NULL, "a stream is not destroyed while it captures");
    return cudaSuccess;
}

void stand_in_hold(cudaStream_t stream, bool held) {
    LOCKED;
    bind_context();
    find_stream(stream)->held = held;
}

static int64_t finishing_time(cudaStream_t handle) {
    LOCKED;
    bind_context();
    CUstream stream = find_stream(handle);
    rule(stream->capture == NULL, "a capturing stream is not synchronized");
    rule(!stream->held, "nothing waits for a stream that will never finish");
    return stream->busy_until_ns;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    for (int64_t end = finishing_time(stream); monotonic_ns() < end;) {
        usleep(50);
    }
    return cudaSuccess;
}

/* These two wait for the legacy stream alone, which is where the tests use them. */
cudaError_t cudaDeviceSynchronize(void) {
    return cudaStreamSynchronize(NULL);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return event == NULL ? failed(cudaErrorInvalidResourceHandle) : cudaStreamSynchronize(NULL);
}

/* ---- Kernels and graphs ---- */

cudaError_t stand_in_launch(stand_in_kernel kernel, cudaStream_t stream) {
    LOCKED;
    cudaGraph_t graph = find_stream(stream)->capture;
    if (graph != NULL) {
        rule(graph->count < MAX_NODES, "a graph fits the stand-in");
        graph->nodes[graph->count++] = kernel;
    } else {
        kernel.run(kernel.words, kernel.count, kernel.seed);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    LOCKED;
    rule(stream != NULL && stream->capture == NULL, "a capture begins on an idle, created stream");
    rule(mode == cudaStreamCaptureModeGlobal, "the stand-in knows only the strictest mode");
    stream->capture = new_object(sizeof *stream->capture);
    open_captures++;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    LOCKED;
    rule(stream->capture != NULL, "a capture ends after it began");
    *pGraph = stream->capture;
    stream->capture = NULL;
    open_captures--;
    return cudaSuccess;
}

cudaGraphExec_t stand_in_graph(int64_t duration_ns) {
    LOCKED;
    cudaGraphExec_t graph = new_object(sizeof *graph);
    graph->duration_ns = duration_ns;
    return graph;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    rule(flags == 0, "the stand-in knows no instantiation flags");
    *pGraphExec = stand_in_graph((int64_t)graph->count * STAND_IN_KERNEL_NS);
    (*pGraphExec)->graph = *graph;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    graph->count = 0;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return cudaGraphDestroy(&graphExec->graph);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    LOCKED;
    bind_context();
    CUstream target = find_stream(stream);
    if (graphExec == NULL) {
        return failed(cudaErrorInvalidValue);
    }
    if (target->capture != NULL) {
        return cudaSuccess;
    }
    for (int i = 0; i < graphExec->graph.count; i++) {
        const stand_in_kernel *node = &graphExec->graph.nodes[i];
        node->run(node->words, node->count, node->seed);
    }
    target->busy_until_ns += graphExec->duration_ns;
    target->after_launch = true;
    return cudaSuccess;
}

/* What the headers turn two calls into under CUDA_API_PER_THREAD_DEFAULT_STREAM. */
cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t graphExec, cudaStream_t stream);
cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return cudaGraphLaunch(graphExec, stream ? stream : cudaStreamPerThread);
}

#define SAME_PER_THREAD(call) extern __typeof__(call) call##_ptsz __attribute__((alias(#call)))
#if CUDART_VERSION >= 12050
SAME_PER_THREAD(cudaGetDriverEntryPointByVersion);
#else
SAME_PER_THREAD(cudaGetDriverEntryPoint);
#endif
