/* Compiles only if warplog's own declarations of NVML agree with NVIDIA's header. */
#include <nvml.h>

#include "recorder/nvidia/nvml.h"

#include <stddef.h>

#define SAME(ours, our_field, theirs, their_field)                                                 \
    _Static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field), #our_field)

SAME(nvml_memory, used, nvmlMemory_t, used);
SAME(gpm_support, is_supported, nvmlGpmSupport_t, isSupportedDevice);
SAME(gpm_metric, status, nvmlGpmMetric_t, nvmlReturn);
SAME(gpm_metric, value, nvmlGpmMetric_t, value);
SAME(gpm_request, count, nvmlGpmMetricsGet_t, numMetrics);
SAME(gpm_request, first, nvmlGpmMetricsGet_t, sample1);
SAME(gpm_request, second, nvmlGpmMetricsGet_t, sample2);
SAME(gpm_request, metrics, nvmlGpmMetricsGet_t, metrics);

_Static_assert(sizeof(nvml_memory) == sizeof(nvmlMemory_t) &&
                   sizeof(gpm_support) == sizeof(nvmlGpmSupport_t) &&
                   sizeof(gpm_metric) == sizeof(nvmlGpmMetric_t) &&
                   sizeof(gpm_request) >= sizeof(nvmlGpmMetricsGet_t) &&
                   sizeof(gpm_sample) == sizeof(nvmlGpmSample_t) &&
                   sizeof(nvml_device) == sizeof(nvmlDevice_t) &&
                   sizeof(nvml_status) == sizeof(nvmlReturn_t),
               "sizes");
_Static_assert(GPM_SM_UTILIZATION == (int)NVML_GPM_METRIC_SM_UTIL &&
                   GPM_DRAM_UTILIZATION == (int)NVML_GPM_METRIC_DRAM_BW_UTIL &&
                   GPM_STRUCT_VERSION == NVML_GPM_METRICS_GET_VERSION,
               "constants");
_Static_assert(GPM_STRUCT_VERSION == NVML_GPM_SUPPORT_VERSION, "version");
