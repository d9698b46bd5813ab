// A second translation unit, in C++, in which the null stream means the thread's own.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <warplog_cuda.h>

extern "C" cudaError_t launch_on_own_stream(cudaGraphExec_t graph) {
    return warplog_cuda_graph_launch(warplog_intern("own stream"), graph, NULL, WARPLOG_UNKNOWN);
}
