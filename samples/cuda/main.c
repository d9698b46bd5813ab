/* A CUDA program with a device arena, defragmentation, a pipeline and a timed graph.
 *
 *     warplog record -o cuda.db -- warplog-sample-cuda
 *     warplog report cuda.db
 *
 * Each step replaces one tensor in a tight arena, and replays a graph over a state buffer. Every
 * tensor is read back and checked before it is freed, however often it has moved, and so is the
 * state at the end. With no GPU it says so and exits with status 77.
 */
#include "check.h"
#include "device_arena.h"
#include "kernels.h"

#include <warplog_cuda.h>

enum {
    STATUS_NO_GPU = 77,
    STEPS = 100,
    GRAPH_KERNELS = 8,
    STATE_WORDS = 16 * 1024,
    TENSORS = 12,
    SMALLEST_WORDS = 8 * 1024,
    LARGEST_WORDS = 64 * 1024,
    /* Less than the tensors would need if all were large. */
    ARENA_BYTES = (STATE_WORDS + 8 * LARGEST_WORDS) * sizeof(uint32_t)
};

typedef struct {
    device_block block; /* its address is NULL while there is no tensor */
    uint32_t count, seed;
} tensor;

static struct { warplog_name pipeline, retire, produce, advance, graph, tensor; } names;

static cudaStream_t stream;
static device_arena arena;
static uint32_t *readback; /* pinned, for LARGEST_WORDS */

static uint32_t *words_of(const tensor *data) {
    return (uint32_t *)(void *)data->block.address;
}

static bool produce(tensor *data, uint32_t count, uint32_t seed, warplog_name tag) {
    if (!device_arena_allocate(&arena, &data->block, count * sizeof(uint32_t), tag)) {
        return false;
    }
    data->count = count;
    data->seed = seed;
    CHECK(launch_fill(words_of(data), count, seed, stream));
    return true;
}

/* Checks that the tensor was filled and then scrambled `rounds` times, and frees it. */
static void retire(tensor *data, int rounds) {
    if (data->block.address == NULL) {
        return;
    }
    CHECK(cudaMemcpyAsync(readback, words_of(data), data->count * sizeof(uint32_t),
                          cudaMemcpyDeviceToHost, stream));
    CHECK(warplog_cuda_stream_synchronize(stream));
    for (uint32_t i = 0; i < data->count; i++) {
        uint32_t expected = scramble(data->seed + i);
        for (int round = 0; round < rounds; round++) {
            expected = scramble(expected);
        }
        require(readback[i] == expected, "verification", "the device holds a wrong word");
    }
    device_arena_free(&arena, &data->block);
}

/* The graph keeps the state's address, so the state must be the block that never moves. */
static cudaGraphExec_t capture_graph(const tensor *state) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < GRAPH_KERNELS; i++) {
        CHECK(launch_scramble(words_of(state), state->count, stream));
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static void step(int number, tensor *tensors, cudaGraphExec_t graph) {
    uint32_t random = scramble(scramble((uint32_t)number));
    tensor *replaced = &tensors[(random >> 24) % TENSORS];
    warplog_run run = warplog_pipeline_begin(names.pipeline);
    warplog_pipeline_number(run, number);

    warplog_stage_begin(run, names.retire);
    retire(replaced, 0);
    warplog_stage_end();

    /* A tensor that doesn't fit is done without, and shows as a failed allocation. */
    warplog_stage_begin(run, names.produce);
    produce(replaced, SMALLEST_WORDS + random % (LARGEST_WORDS - SMALLEST_WORDS), random,
            names.tensor);
    warplog_stage_end();

    warplog_stage_begin(run, names.advance);
    CHECK(warplog_cuda_graph_launch(names.graph, graph, stream, GRAPH_KERNELS));
    CHECK(warplog_cuda_stream_synchronize(stream));
    warplog_stage_end();

    warplog_pipeline_end(run);
}

static void run_steps(void) {
    static tensor tensors[TENSORS];
    static tensor state;
    names.pipeline = warplog_intern("step");
    names.retire = warplog_intern("retire");
    names.produce = warplog_intern("produce");
    names.advance = warplog_intern("advance");
    names.graph = warplog_intern("scramble state");
    names.tensor = warplog_intern("tensor");

    require(produce(&state, STATE_WORDS, 1, warplog_intern("state")), "state", "it doesn't fit");
    cudaGraphExec_t graph = capture_graph(&state);
    for (int number = 0; number < STEPS; number++) {
        step(number, tensors, graph);
    }
    for (int i = 0; i < TENSORS; i++) {
        retire(&tensors[i], 0);
    }
    retire(&state, STEPS * GRAPH_KERNELS);
    CHECK(cudaGraphExecDestroy(graph));
}

int main(void) {
    int devices = 0;
    cudaError_t status = cudaGetDeviceCount(&devices);
    if (status != cudaSuccess || devices == 0) {
        fprintf(stderr, "warplog-sample-cuda: needs an NVIDIA GPU and its driver (CUDA says: %s)\n",
                cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
        return STATUS_NO_GPU;
    }
    void *pinned = NULL;
    CHECK(cudaMallocHost(&pinned, LARGEST_WORDS * sizeof(uint32_t)));
    readback = pinned;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    device_arena_create(&arena, "tensors", ARENA_BYTES, stream);

    run_steps();

    device_arena_destroy(&arena);
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFreeHost(pinned));
    printf("%d steps verified, with %ld defrag cycles that moved %zu bytes\n", STEPS, arena.cycles,
           arena.bytes_moved);
    return 0;
}
