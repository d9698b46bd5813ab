#include "program.h"

#include <dlfcn.h>
#include <unistd.h>

_Atomic uint32_t last_correlation;

/* The real libraries keep what they allocate. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libcupti.so\nleak:libnvperf_host.so\n";
}

#ifdef SANITIZED
/* The real CUPTI loads its metrics with RTLD_DEEPBIND, which sanitizers can't work with. */
void *__interceptor_dlopen(const char *file, int mode);
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode) {
    return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}
#endif

void start_cuda(int devices) {
    CUcontext context = NULL;
    cuInit(0);
    for (int device = 0; device < devices; device++) {
        cuDevicePrimaryCtxRetain(&context, device);
    }
}

void call_back_around(cuda_function function, uint32_t correlation, const void *arguments,
                      CUresult result) {
    if (machine.cupti == NULL) {
        return;
    }
    uint64_t shared = 0;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionName =
                                   machine.cupti->call_name(function.domain, function.id),
                               .functionParams = arguments,
                               .contextUid = 1,
                               .correlationData = &shared,
                               .correlationId = correlation};
    machine.cupti->call_back(function.domain, function.id, &data);
    data.callbackSite = CUPTI_API_EXIT;
    data.functionReturnValue = &result;
    machine.cupti->call_back(function.domain, function.id, &data);
}

void add_record(const void *record, size_t size, const void *unfinished_times) {
    if (machine.cupti != NULL) {
        machine.cupti->add_record(record, size, unfinished_times);
    }
}

uint32_t call_with(cuda_function function, const void *arguments, CUresult result) {
    uint32_t correlation = ++last_correlation;
    correlation = correlation ? correlation : ++last_correlation;
    uint64_t start = gpu_clock();
    call_back_around(function, correlation, arguments, result);
    bool is_runtime = function.domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    ADD(CUpti_ActivityAPI, is_runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER,
        function.id, start, gpu_clock(), (uint32_t)getpid(), (uint32_t)gettid(), correlation,
        result);
    return correlation;
}

uint32_t call(cuda_function function) {
    return call_with(function, NULL, CUDA_SUCCESS);
}

CUpti_ActivityKernel9 kernel_record(const char *name, uint32_t correlation, uint64_t duration_ns) {
    uint64_t now = gpu_clock();
    return (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                   .name = name,
                                   .correlationId = correlation,
                                   .start = now,
                                   .end = now + duration_ns,
                                   .contextId = 1,
                                   .streamId = STREAM,
                                   .gridX = 1,
                                   .gridY = 2,
                                   .gridZ = 3,
                                   .blockX = 4,
                                   .blockY = 5,
                                   .blockZ = 6,
                                   .registersPerThread = 40,
                                   .staticSharedMemory = 1000,
                                   .dynamicSharedMemory = 24};
}

void launch(const char *name, uint64_t duration_ns) {
    CUpti_ActivityKernel9 kernel =
        kernel_record(name, call(RUNTIME(cudaLaunchKernel_v7000)), duration_ns);
    add_record(&kernel, sizeof kernel, NULL);
}

void launch_unfinished(const char *name, uint64_t duration_ns) {
    CUpti_ActivityKernel9 kernel =
        kernel_record(name, call(RUNTIME(cudaLaunchKernel_v7000)), duration_ns);
    add_record(&kernel, sizeof kernel, (char *)&kernel + offsetof(CUpti_ActivityKernel9, start));
}

void allocate(uint64_t address, uint64_t bytes) {
    ADD(CUpti_ActivityMemory3, CUPTI_ACTIVITY_KIND_MEMORY2,
        CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        call(RUNTIME(cudaMalloc_v3020)), address, bytes, .timestamp = gpu_clock());
}

void wait_for_flush(void) {
    int flushes = machine.flushes;
    WAIT_UNTIL(machine.flushes >= flushes + 2);
}
