/* NVIDIA's libraries, loaded at run time and never unloaded. After cupti_load, cuptiSubscribe is
 * `cupti.Subscribe`. The recorder and `warplog doctor` share this folder, so that the doctor tries
 * exactly what a recording would. */
#ifndef WARPLOG_RECORDER_NVIDIA_LIBRARIES_H
#define WARPLOG_RECORDER_NVIDIA_LIBRARIES_H

#include "base/failure.h"
#include "recorder/nvidia/nvml.h"

#include <cupti.h>

/* What cuptiGetVersion gives. */
enum {
    CUPTI_12_4 = 22,
    CUPTI_12_6 = 24 /* with all its updates */
};

#if CUPTI_API_VERSION >= 24
#define HAVE_PM_SAMPLING
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#define COUNTER_CALLS(CALL)                                                                        \
    CALL(cupti, ProfilerInitialize)                                                                \
    CALL(cupti, DeviceGetChipName)                                                                 \
    CALL(cupti, ProfilerHostInitialize)                                                            \
    CALL(cupti, ProfilerHostDeinitialize)                                                          \
    CALL(cupti, ProfilerHostConfigAddMetrics)                                                      \
    CALL(cupti, ProfilerHostGetConfigImageSize)                                                    \
    CALL(cupti, ProfilerHostGetConfigImage)                                                        \
    CALL(cupti, ProfilerHostGetNumOfPasses)                                                        \
    CALL(cupti, ProfilerHostEvaluateToGpuValues)                                                   \
    CALL(cupti, PmSamplingGetCounterAvailability)                                                  \
    CALL(cupti, PmSamplingEnable)                                                                  \
    CALL(cupti, PmSamplingSetConfig)                                                               \
    CALL(cupti, PmSamplingGetCounterDataSize)                                                      \
    CALL(cupti, PmSamplingCounterDataImageInitialize)                                              \
    CALL(cupti, PmSamplingStart)                                                                   \
    CALL(cupti, PmSamplingDecodeData)                                                              \
    CALL(cupti, PmSamplingGetCounterDataInfo)                                                      \
    CALL(cupti, PmSamplingCounterDataGetSampleInfo)                                                \
    CALL(cupti, PmSamplingStop)                                                                    \
    CALL(cupti, PmSamplingDisable)
#else
#define COUNTER_CALLS(CALL)
#endif

#define TRACING_CALLS(CALL)                                                                        \
    CALL(cupti, GetVersion)                                                                        \
    CALL(cupti, GetResultString)                                                                   \
    CALL(cupti, Subscribe)                                                                         \
    CALL(cupti, EnableCallback)                                                                    \
    CALL(cupti, GetCallbackName)                                                                   \
    CALL(cupti, SetThreadIdType)                                                                   \
    CALL(cupti, GetTimestamp)                                                                      \
    CALL(cupti, GetContextId)                                                                      \
    CALL(cupti, GetDeviceId)                                                                       \
    CALL(cupti, GetGraphNodeId)                                                                    \
    CALL(cupti, ActivitySetAttribute)                                                              \
    CALL(cupti, ActivityRegisterCallbacks)                                                         \
    CALL(cupti, ActivityEnable)                                                                    \
    CALL(cupti, ActivityDisable)                                                                   \
    CALL(cupti, ActivityFlushAll)                                                                  \
    CALL(cupti, ActivityGetNextRecord)                                                             \
    CALL(cupti, ActivityGetNumDroppedRecords)

#define DRIVER_CALLS(CALL)                                                                         \
    CALL(cu, Init)                                                                                 \
    CALL(cu, DriverGetVersion)                                                                     \
    CALL(cu, GetErrorString)                                                                       \
    CALL(cu, DeviceGetCount)                                                                       \
    CALL(cu, DeviceGet)                                                                            \
    CALL(cu, DeviceGetName)                                                                        \
    CALL(cu, DeviceGetUuid_v2)                                                                     \
    CALL(cu, DeviceTotalMem_v2)                                                                    \
    CALL(cu, DevicePrimaryCtxGetState)                                                             \
    CALL(cu, DevicePrimaryCtxRetain)                                                               \
    CALL(cu, ThreadExchangeStreamCaptureMode)

#define NVML_CALLS(CALL)                                                                           \
    CALL(nvml, Init_v2)                                                                            \
    CALL(nvml, ErrorString)                                                                        \
    CALL(nvml, DeviceGetHandleByUUID)                                                              \
    CALL(nvml, DeviceGetTotalEnergyConsumption)                                                    \
    CALL(nvml, DeviceGetPowerUsage)                                                                \
    CALL(nvml, DeviceGetMemoryInfo)                                                                \
    CALL(nvml, GpmQueryDeviceSupport)                                                              \
    CALL(nvml, GpmSampleAlloc)                                                                     \
    CALL(nvml, GpmSampleGet)                                                                       \
    CALL(nvml, GpmMetricsGet)

#define ENTRY_POINT(prefix, name) __typeof__(prefix##name) *(name);

typedef struct {
    DRIVER_CALLS(ENTRY_POINT)
} driver_library;

typedef struct {
    NVML_CALLS(ENTRY_POINT)
} nvml_library;

typedef struct {
    const char *path;
    uint32_t version;
    CUpti_SubscriberHandle subscriber;
    bool has_counters;
    TRACING_CALLS(ENTRY_POINT)
    COUNTER_CALLS(ENTRY_POINT)
    /* NULL in older versions. */
    CUptiResult (*ActivityEnableRuntimeApi)(CUpti_CallbackId call, uint8_t enable);
    CUptiResult (*ActivityEnableDriverApi)(CUpti_CallbackId call, uint8_t enable);
    CUptiResult (*ActivityEnableAllSyncRecords)(uint8_t enable);
} cupti_library;

extern driver_library driver;
extern nvml_library nvml;
extern cupti_library cupti;

bool driver_load(failure *error);
/* Also initialises it. */
bool nvml_load(failure *error);
/* Finds a CUPTI that works with this driver, which must have loaded, and subscribes. Fails with
 * EBUSY where another tool has, after which CUPTI must be left alone. `callback` may be NULL. */
bool cupti_load(CUpti_CallbackFunc callback, failure *error);

/* Whether it is a success. If not, the error names the action and CUPTI's reason. */
bool cupti_check(CUptiResult result, const char *action, failure *error);
bool nvml_check(nvml_status status, const char *action, failure *error);

typedef struct {
    CUdevice handle;
    char name[128];
    char uuid[sizeof "GPU-01234567-89ab-cdef-0123-456789abcdef"];
    size_t memory_bytes;
} gpu_identity;

/* The driver must be initialised. */
bool driver_identify(int ordinal, gpu_identity *gpu);

#endif
