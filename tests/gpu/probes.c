/* Questions about CUPTI and NVML that only a GPU can answer. */
#include "workloads.h"

#include "base/clock.h"
#include "recorder/nvidia/libraries.h"
#include "samples/cuda/check.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    BUFFER_BYTES = 4 << 20
};

static _Atomic long kernels, kernels_without_times;

static void CUPTIAPI lend(uint8_t **bytes, size_t *size, size_t *record_limit) {
    *bytes = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *record_limit = 0;
}

static void look_at(const CUpti_Activity *record) {
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const CUpti_ActivityMemory3 *memory = (const void *)record;
    const CUpti_ActivityMemoryPool2 *pool = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        kernels++;
        kernels_without_times += kernel->start == 0 || kernel->end < kernel->start;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
        printf("{\"record\": \"memory\", \"operation\": %d, \"bytes\": %" PRIu64
               ", \"pool\": %" PRIu64 ", \"pool_size\": %" PRIu64 "}, ",
               (int)memory->memoryOperationType, memory->bytes, memory->memoryPoolConfig.address,
               memory->memoryPoolConfig.pool.size);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY_POOL) {
        printf("{\"record\": \"pool\", \"operation\": %d, \"pool\": %" PRIu64
               ", \"pool_size\": %" PRIu64 ", \"used\": %" PRIu64 "}, ",
               (int)pool->memoryPoolOperationType, pool->address, pool->size, pool->utilizedSize);
    }
}

static void CUPTIAPI take_back(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                               size_t used) {
    (void)context, (void)stream, (void)size;
    for (CUpti_Activity *record = NULL; cupti.ActivityGetNextRecord(bytes, used, &record) == 0;) {
        look_at(record);
    }
    free(bytes);
}

static void start_cupti(size_t pool_limit, const CUpti_ActivityKind *kinds) {
    failure error;
    bool is_ready =
        driver_load(&error) && cupti_load(NULL, &error) &&
        cupti_check(cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT,
                                               &(size_t){sizeof pool_limit}, &pool_limit),
                    "limit its pool", &error) &&
        cupti_check(cupti.ActivityRegisterCallbacks(lend, take_back), "take buffers", &error);
    for (; is_ready && *kinds != CUPTI_ACTIVITY_KIND_INVALID; kinds++) {
        is_ready = cupti_check(cupti.ActivityEnable(*kinds), "enable a kind", &error);
    }
    require(is_ready, "probe", error.message);
    CHECK(cudaStreamCreateWithFlags(&work_stream, cudaStreamNonBlocking));
}

void probe_memory_records(void) {
    printf("{\"records\": [");
    start_cupti(250, (CUpti_ActivityKind[]){CUPTI_ACTIVITY_KIND_MEMORY2,
                                            CUPTI_ACTIVITY_KIND_MEMORY_POOL, 0});
    use_every_kind_of_memory();
    cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_MEMORY2);
    cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_MEMORY_POOL);
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    puts("{\"record\": \"end\"}]}");
}

void probe_small_buffer_pool(void) {
    start_cupti(8,
                (CUpti_ActivityKind[]){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, 0});
    cudaGraphExec_t graph = capture_empty_graph(100);
    for (int i = 1; i <= 10000; i++) {
        CHECK(cudaGraphLaunch(graph, work_stream));
        if (i % 500 == 0) { /* about as often as the recorder */
            cupti.ActivityFlushAll(0);
        }
    }
    CHECK(cudaStreamSynchronize(work_stream));
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    printf("{\"kernels\": %ld, \"without_times\": %ld}\n", kernels, kernels_without_times);
}

void probe_energy_steps(void) {
    failure error = {.message = "the driver would not describe the GPU"};
    gpu_identity gpu;
    nvml_device device = NULL;
    require(driver_load(&error) && driver.Init(0) == CUDA_SUCCESS && driver_identify(0, &gpu) &&
                nvml_load(&error) &&
                nvml_check(nvml.DeviceGetHandleByUUID(gpu.uuid, &device), "find the GPU", &error),
            "probe", error.message);
    int steps = 0;
    int readings = 0;
    unsigned long long last = 0;
    for (int64_t end = monotonic_ns() + 2 * SECOND; monotonic_ns() < end; sleep_ns(MILLISECOND)) {
        unsigned long long now = 0;
        readings += nvml.DeviceGetTotalEnergyConsumption(device, &now) == 0;
        steps += last != 0 && now != last;
        last = now;
    }
    printf("{\"seconds\": 2, \"readings\": %d, \"steps\": %d}\n", readings, steps);
}
