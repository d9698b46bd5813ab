/* The part of NVML's binary interface that warplog uses, since many toolkits come without nvml.h.
 * tests/cupti/nvml_layout.c holds it to that header where there is one. */
#ifndef WARPLOG_RECORDER_NVIDIA_NVML_H
#define WARPLOG_RECORDER_NVIDIA_NVML_H

typedef struct nvmlDevice_st *nvml_device;
typedef struct nvmlGpmSample_st *gpm_sample;
typedef unsigned nvml_status; /* 0 is success */

enum {
    GPM_SM_UTILIZATION = 2, /* both in percent */
    GPM_DRAM_UTILIZATION = 10,
    GPM_STRUCT_VERSION = 1,
    GPM_METRIC_ROOM = 1024 /* NVML's own limit has grown without a change of version */
};

typedef struct {
    unsigned long long total, free, used;
} nvml_memory;

typedef struct {
    unsigned version, is_supported;
} gpm_support;

typedef struct {
    unsigned id;
    nvml_status status;
    double value;
    char *short_name, *long_name, *unit;
} gpm_metric;

typedef struct {
    unsigned version, count;
    gpm_sample first, second;
    gpm_metric metrics[GPM_METRIC_ROOM];
} gpm_request;

/* Declared for their types: nothing links them. */
#ifndef NVML_API_VERSION
nvml_status nvmlInit_v2(void);
const char *nvmlErrorString(nvml_status status);
nvml_status nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device *device);
nvml_status nvmlDeviceGetTotalEnergyConsumption(nvml_device device,
                                                unsigned long long *millijoules);
nvml_status nvmlDeviceGetPowerUsage(nvml_device device, unsigned *milliwatts);
nvml_status nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory);
nvml_status nvmlGpmQueryDeviceSupport(nvml_device device, gpm_support *support);
nvml_status nvmlGpmSampleAlloc(gpm_sample *sample);
nvml_status nvmlGpmSampleGet(nvml_device device, gpm_sample sample);
nvml_status nvmlGpmMetricsGet(gpm_request *request);
#endif

#endif
