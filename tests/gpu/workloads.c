#include "workloads.h"

#include "base/array.h"
#include "base/clock.h"
#include "samples/cuda/check.h"

#include <cuda.h>
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <string.h>

#define MEBIBYTE ((size_t)1 << 20)

cudaStream_t work_stream;

static void synchronize(void) {
    CHECK(cudaStreamSynchronize(work_stream));
    CHECK(cudaGetLastError());
}

static cudaGraphExec_t end_capture(void) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    CHECK(cudaStreamEndCapture(work_stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

cudaGraphExec_t capture_empty_graph(int nodes) {
    CHECK(cudaStreamBeginCapture(work_stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < nodes; i++) {
        launch_nothing(work_stream);
    }
    return end_capture();
}

/* Runs 50 of a 2 ms kernel, or of the graph, in a range, and returns what events measure. */
static double time_with_events(const char *range, cudaGraphExec_t graph) {
    cudaEvent_t start = NULL;
    cudaEvent_t end = NULL;
    float milliseconds = 0;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    nvtxRangePushA(range);
    CHECK(cudaEventRecord(start, work_stream));
    for (int i = 0; i < 50; i++) {
        if (graph != NULL) {
            CHECK(cudaGraphLaunch(graph, work_stream));
        } else {
            launch_spin(2 * MILLISECOND, work_stream);
        }
    }
    CHECK(cudaEventRecord(end, work_stream));
    CHECK(cudaEventSynchronize(end));
    nvtxRangePop();
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds * 1e6;
}

static void timed(void) {
    static char host[MEBIBYTE];
    void *device = NULL;
    CHECK(cudaMalloc(&device, sizeof host));
    CHECK(cudaMemset(device, 1, sizeof host));
    CHECK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    launch_spin(1000, work_stream); /* loads the module */
    (void)cudaStreamQuery(work_stream);
    CHECK(cudaStreamSynchronize(work_stream));

    CHECK(cudaStreamBeginCapture(work_stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 2; i++) {
        nvtxRangePushA(i ? "second half" : "first half");
        launch_spin(MILLISECOND, work_stream);
        nvtxRangePop();
    }
    cudaGraphExec_t graph = end_capture();
    double eager_ns = time_with_events("eager", NULL);
    printf("{\"eager_ns\": %.0f, \"graph_ns\": %.0f}\n", eager_ns,
           time_with_events("graph", graph));
}

/* With --capture-range, only the spin and the graph count, though neither ends inside it. */
static void window(void) {
    cudaGraphExec_t graph = capture_empty_graph(3);
    launch_nothing(work_stream);
    CHECK(cudaProfilerStart());
    launch_spin(100 * MILLISECOND, work_stream);
    CHECK(cudaGraphLaunch(graph, work_stream));
    CHECK(cudaProfilerStop());
    launch_nothing(work_stream);
    synchronize();
}

static void counters(void) {
    static const char *const phases[] = {"warm-up", "copy", "compute", "divergent"};
    const size_t bytes = 512 * MEBIBYTE;
    char *memory = NULL;
    CHECK(cudaMalloc((void **)&memory, 2 * bytes));
    for (size_t phase = 0; phase < COUNT_OF(phases); phase++) {
        nvtxRangePushA(phases[phase]);
        for (int64_t end = monotonic_ns() + (phase ? 2 : 4) * SECOND; monotonic_ns() < end;) {
            for (int i = 0; i < 20; i++) {
                if (phase <= 1) {
                    launch_copy(memory + bytes, memory, bytes, work_stream);
                } else {
                    launch_arithmetic((float *)(void *)memory, phase == 2 ? 32 : 4, work_stream);
                }
            }
            synchronize();
        }
        nvtxRangePop();
    }
}

/* The driver is there by now, and is never linked. */
#define DRIVER_CALL(name, ...)                                                                     \
    do {                                                                                           \
        void *address = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name);                           \
        __typeof__(&(name)) function = NULL;                                                       \
        memcpy(&function, &address, sizeof address);                                               \
        require(address &&function(__VA_ARGS__) == CUDA_SUCCESS, #name, "it failed");              \
    } while (0)

static void map_memory(size_t bytes) {
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr range = 0;
    DRIVER_CALL(cuMemCreate, &handle, bytes, &properties, 0);
    DRIVER_CALL(cuMemAddressReserve, &range, bytes, 0, 0, 0);
    DRIVER_CALL(cuMemMap, range, bytes, 0, handle, 0);
    DRIVER_CALL(cuMemUnmap, range, bytes);
    DRIVER_CALL(cuMemRelease, handle);
}

/* Each kind has a size of its own, by which it is known. */
void use_every_kind_of_memory(void) {
    void *block = NULL;
    cudaMemPool_t pool = NULL;
    CHECK(cudaMalloc(&block, 3 * MEBIBYTE));
    CHECK(cudaFree(block));
    CHECK(cudaMallocHost(&block, 5 * MEBIBYTE));
    CHECK(cudaFreeHost(block));
    CHECK(cudaMallocManaged(&block, 7 * MEBIBYTE, cudaMemAttachGlobal));
    CHECK(cudaFree(block));
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    CHECK(cudaMallocAsync(&block, 9 * MEBIBYTE, work_stream));
    CHECK(cudaFreeAsync(block, work_stream));
    synchronize();
    CHECK(cudaMemPoolTrimTo(pool, 0));
    map_memory(12 * MEBIBYTE);
    require(cudaMalloc(&block, MEBIBYTE << 20) == cudaErrorMemoryAllocation, "1 TiB", "it fitted");
    (void)cudaGetLastError();
}

static double time_launches(int count, cudaGraphExec_t graph) {
    int64_t start = monotonic_ns();
    for (int i = 0; i < count; i++) {
        if (graph != NULL) {
            CHECK(cudaGraphLaunch(graph, work_stream));
        } else {
            launch_nothing(work_stream);
        }
    }
    synchronize();
    return (double)(monotonic_ns() - start) / count;
}

static void launches(void) {
    cudaGraphExec_t graph = capture_empty_graph(20);
    time_launches(1000, NULL);
    time_launches(100, graph);
    double kernel_ns = time_launches(100000, NULL);
    printf("{\"kernel_ns\": %.0f, \"graph_ns\": %.0f}\n", kernel_ns, time_launches(5000, graph));
}

static void exit_without_sync(void) {
    launch_spin(200 * MILLISECOND, work_stream);
}

static void die_having_finished(int kernels) {
    printf("{\"finished\": %d}\n", kernels);
    fflush(stdout);
    raise(SIGKILL);
}

/* 0.1 ms kernels for two seconds, with the queue never empty for long. */
static void killed(void) {
    int kernels = 0;
    for (int64_t end = monotonic_ns() + 2 * SECOND; monotonic_ns() < end; kernels += 100) {
        for (int i = 0; i < 100; i++) {
            launch_spin(MILLISECOND / 10, work_stream);
        }
        synchronize();
    }
    die_having_finished(kernels);
}

static void hung(void) {
    for (int i = 0; i < 10; i++) {
        launch_nothing(work_stream);
    }
    launch_spin(4 * SECOND, work_stream);
    sleep_ns(3 * SECOND);
    die_having_finished(10);
}

int main(int count, char **arguments) {
#define WORKLOAD(name)                                                                             \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        WORKLOAD(timed),
        WORKLOAD(window),
        WORKLOAD(counters),
        WORKLOAD(use_every_kind_of_memory),
        WORKLOAD(launches),
        WORKLOAD(exit_without_sync),
        WORKLOAD(killed),
        WORKLOAD(hung),
        WORKLOAD(probe_memory_records),
        WORKLOAD(probe_small_buffer_pool),
        WORKLOAD(probe_energy_steps),
    };
    for (size_t i = 0; count == 2 && i < COUNT_OF(workloads); i++) {
        if (strcmp(arguments[1], workloads[i].name) == 0) {
            /* A probe sets CUPTI up before there is a context. */
            if (strncmp(arguments[1], "probe_", 6) != 0) {
                CHECK(cudaStreamCreateWithFlags(&work_stream, cudaStreamNonBlocking));
            }
            workloads[i].run();
            return 0;
        }
    }
    fputs("gpu_workload: no such workload\n", stderr);
    return 2;
}
