#include "machine.h"

#include "base/clock.h"

#include <dlfcn.h>

stand_in_machine machine;

static _Atomic bool is_initialised;

int *callback_depth(void) {
    static _Thread_local int depth;
    return &depth;
}

uint64_t gpu_clock(void) {
    return (uint64_t)(clock_ns(CLOCK_REALTIME) + machine.clock_step_ns);
}

static CUresult enter(void) {
    rule(*callback_depth() == 0, "no CUDA call is made in the injection or a callback");
    return is_initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

static int hidden_gpus(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible != NULL && strcmp(visible, "1") == 0;
}

static void inject(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    void *address = library ? dlsym(library, "InitializeInjection") : NULL;
    rule(address != NULL, "the injected library has InitializeInjection");
    int (*initialise)(void) = NULL;
    memcpy(&initialise, &address, sizeof address);
    ++*callback_depth();
    rule(initialise() == 1, "InitializeInjection returns 1");
    --*callback_depth();
}

CUresult cuInit(unsigned Flags) {
    (void)Flags;
    rule(!has_fault("crashing_driver"), "this driver was told to crash");
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (enter() != CUDA_SUCCESS && path != NULL) {
        inject(path);
    }
    is_initialised = true;
    if (machine.cupti != NULL) {
        machine.cupti->call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
                                 NULL);
    }
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = 13000;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_SUCCESS ? "no error" : "error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    *count = 2 - hidden_gpus();
    return enter();
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return enter();
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    snprintf(name, (size_t)len, "Stand-in %c", 'A' + dev + hidden_gpus());
    return enter();
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    for (int i = 0; i < 15; i++) {
        uuid->bytes[i] = (char)(0x11 * (15 - i));
    }
    uuid->bytes[15] = (char)(dev + hidden_gpus());
    return enter();
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice dev) {
    (void)dev;
    *bytes = (size_t)80 << 30;
    return enter();
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active) {
    *flags = 0;
    *active = machine.has_context[dev];
    return enter();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    static struct CUctx_st contexts[] = {{1, 0}, {2, 1}};
    *pctx = &contexts[dev];
    if (!atomic_exchange(&machine.has_context[dev], true) && machine.cupti != NULL) {
        machine.cupti->call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                                 &(CUpti_ResourceData){.context = *pctx});
    }
    return enter();
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return enter();
}
