/* A graph of two nodes that is captured inside ranges, cloned, instantiated and launched three
 * times through <warplog_cuda.h>, on the stand-in runtime of tests/cuda. */
#include "program.h"

#include "tests/cuda/stand_in/stand_in.h"

#include <nvtx3/nvToolsExt.h>

enum {
    NODES = 2,
    EXECUTABLE = 3
};

static struct CUgraphNode_st nodes[EXECUTABLE + 1][NODES];

static cudaError_t launch_graph(cudaGraphExec_t graph, cudaStream_t stream) {
    uint32_t correlation = call(RUNTIME(cudaGraphLaunch_v10000));
    uint64_t start = gpu_clock();
    if (machine.cupti->is_enabled(CUPTI_ACTIVITY_KIND_GRAPH_TRACE)) {
        ADD(CUpti_ActivityGraphTrace2, CUPTI_ACTIVITY_KIND_GRAPH_TRACE, correlation, start,
            start + 4000, .graphId = EXECUTABLE, .contextId = 1, .streamId = STREAM);
        return cudaGraphLaunch(graph, stream);
    }
    for (uint64_t i = 0; i < NODES; i++) {
        CUpti_ActivityKernel9 kernel = kernel_record(i ? "second" : "first", correlation, 0);
        kernel.start = start + 3000 * i;
        kernel.end = kernel.start + 1000;
        kernel.graphId = EXECUTABLE;
        kernel.graphNodeId = nodes[EXECUTABLE][i].id;
        add_record(&kernel, sizeof kernel, NULL);
    }
    return cudaGraphLaunch(graph, stream);
}

static cudaError_t synchronize_stream(cudaStream_t stream) {
    call(RUNTIME(cudaStreamSynchronize_v3020));
    return cudaStreamSynchronize(stream);
}

#define cudaGraphLaunch launch_graph
#define cudaStreamSynchronize synchronize_stream
#include <warplog_cuda.h>

static void announce(CUpti_CallbackId change, CUgraphNode node, CUgraphNode original) {
    CUpti_GraphData graph = {.node = node, .originalNode = original};
    machine.cupti->call_back(CUPTI_CB_DOMAIN_RESOURCE, change,
                             &(CUpti_ResourceData){.resourceDescriptor = &graph});
}

static void make_node(uint64_t graph, uint64_t index) {
    nodes[graph][index].id = graph << 32 | index;
    announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &nodes[graph][index], NULL);
}

void graphs(void) {
    start_cuda(1);
    nvtxRangePushA("model");
    warplog_stage_begin(0, warplog_intern("block"));
    nvtxRangePushA("attention");
    make_node(1, 0);
    nvtxRangePop();
    warplog_stage_end();
    make_node(1, 1);
    nvtxRangePop();

    nvtxRangePushA("instantiate");
    for (uint64_t graph = 2; graph <= EXECUTABLE; graph++) {
        for (uint64_t i = 0; i < NODES; i++) {
            make_node(graph, i);
            announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &nodes[graph][i], &nodes[graph - 1][i]);
            announce(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, &nodes[graph - 1][i], NULL);
        }
    }
    nvtxRangePop();

    cudaGraphExec_t graph = stand_in_graph(7812);
    nvtxRangePushA("replay");
    for (int i = 0; i < 3; i++) {
        warplog_cuda_graph_launch(warplog_intern("decode"), graph, NULL, 5);
        warplog_cuda_stream_synchronize(NULL);
    }
    nvtxRangePop();
}
