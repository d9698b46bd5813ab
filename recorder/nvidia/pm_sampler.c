#include "recorder/nvidia/pm_sampler.h"

#include "base/path.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_PM_SAMPLING

enum {
    HARDWARE_BUFFER_BYTES = 64 << 20,
    SAMPLES_PER_DECODE = 1024,
    DECODES_PER_DRAIN = 16 /* the GPU may make samples faster than they are read */
};

static bool check(CUptiResult result, const char *action, failure *error) {
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return fail(error, "GPU counters need privileges: CAP_SYS_ADMIN, or the nvidia module "
                           "loaded with NVreg_RestrictProfilingToAdminUsers=0");
    case CUPTI_ERROR_HARDWARE_BUSY:
        return fail(error, "another tool, such as DCGM or Nsight, is using the GPU's counters");
    default:
        return cupti_check(result, action, error);
    }
}

/* CUPTI asks for these by name, and doesn't look beside itself. */
static void load_beside_cupti(const char *name) {
    const char *slash = strrchr(cupti.path, '/');
    char path[PATH_MAX];
    if (slash != NULL &&
        path_format(path, &(failure){0}, "%.*s/%s", (int)(slash - cupti.path), cupti.path, name)) {
        dlopen(path, RTLD_LAZY);
    }
}

static bool choose_metrics(pm_sampler *sampler, size_t device, failure *error) {
    load_beside_cupti("libnvperf_host.so");
    load_beside_cupti("libnvperf_target.so");
    CUpti_Device_GetChipName_Params chip =
        PROFILER_ARGUMENTS(CUpti_Device_GetChipName_Params, .deviceIndex = device);
    CUpti_PmSampling_GetCounterAvailability_Params available =
        PROFILER_ARGUMENTS(CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = device);
    if (!check(cupti.ProfilerInitialize(
                   &PROFILER_ARGUMENTS(CUpti_Profiler_Initialize_Params, .pPriv = NULL)),
               "start its profiler", error) ||
        !check(cupti.DeviceGetChipName(&chip), "name the chip", error) ||
        !check(cupti.PmSamplingGetCounterAvailability(&available), "list counters", error)) {
        return false;
    }
    sampler->chip = chip.pChipName;
    sampler->availability = calloc(1, available.counterAvailabilityImageSize + 1);
    if (sampler->availability == NULL) {
        return fail_memory(error);
    }
    available.pCounterAvailabilityImage = sampler->availability;
    return check(cupti.PmSamplingGetCounterAvailability(&available), "list counters", error) &&
           metric_set_choose(&sampler->metrics, sampler->chip,
                             available.counterAvailabilityImageSize ? sampler->availability : NULL,
                             error);
}

static bool empty_samples(pm_sampler *sampler, failure *error) {
    return check(cupti.PmSamplingCounterDataImageInitialize(&PROFILER_ARGUMENTS(
                     CUpti_PmSampling_CounterDataImage_Initialize_Params,
                     .pPmSamplingObject = sampler->session,
                     .counterDataSize = sampler->sample_bytes, .pCounterData = sampler->samples)),
                 "make room for samples", error);
}

static bool configure(pm_sampler *sampler, int64_t interval_ns, failure *error) {
    /* These count the interval in cycles of a clock near 1 GHz. Samples carry their own times. */
    bool counts_cycles =
        strncmp(sampler->chip, "TU", 2) == 0 || strcmp(sampler->chip, "GA100") == 0;
    CUpti_PmSampling_SetConfig_Params configuration = GROWN_ARGUMENTS(
        CUpti_PmSampling_SetConfig_Params, triggerMode, .pPmSamplingObject = sampler->session,
        .configSize = sampler->metrics.image_bytes, .pConfig = sampler->metrics.image,
        .hardwareBufferSize = HARDWARE_BUFFER_BYTES, .samplingInterval = (uint64_t)interval_ns,
        .triggerMode = counts_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                     : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    CUpti_PmSampling_GetCounterDataSize_Params size = PROFILER_ARGUMENTS(
        CUpti_PmSampling_GetCounterDataSize_Params, .pPmSamplingObject = sampler->session,
        .pMetricNames = sampler->metrics.names, .numMetrics = sampler->metrics.count,
        .maxSamples = SAMPLES_PER_DECODE);
    if (!check(cupti.PmSamplingSetConfig(&configuration), "configure sampling", error) ||
        !check(cupti.PmSamplingGetCounterDataSize(&size), "size its samples", error)) {
        return false;
    }
    sampler->sample_bytes = size.counterDataSize;
    sampler->samples = calloc(1, sampler->sample_bytes);
    return sampler->samples ? empty_samples(sampler, error) : fail_memory(error);
}

bool pm_sampler_open(pm_sampler *sampler, int ordinal, int64_t interval_ns, failure *error) {
    *sampler = (pm_sampler){0};
    if (!cupti.has_counters) {
        return fail(error, "GPU counters need CUPTI from CUDA 12.6 or later");
    }
    CUpti_PmSampling_Enable_Params enable =
        PROFILER_ARGUMENTS(CUpti_PmSampling_Enable_Params, .deviceIndex = (size_t)ordinal);
    if (choose_metrics(sampler, (size_t)ordinal, error) &&
        check(cupti.PmSamplingEnable(&enable), "enable sampling", error)) {
        sampler->session = enable.pPmSamplingObject;
        sampler->is_started =
            configure(sampler, interval_ns, error) &&
            check(cupti.PmSamplingStart(&PROFILER_ARGUMENTS(CUpti_PmSampling_Start_Params,
                                                            .pPmSamplingObject = sampler->session)),
                  "start sampling", error);
    }
    if (!sampler->is_started) {
        pm_sampler_close(sampler);
    }
    return sampler->is_started;
}

static bool evaluate(pm_sampler *sampler, size_t index, pm_sample *sample, failure *error) {
    metric_set *metrics = &sampler->metrics;
    double values[METRIC_COUNT];
    CUpti_PmSampling_CounterData_GetSampleInfo_Params times = PROFILER_ARGUMENTS(
        CUpti_PmSampling_CounterData_GetSampleInfo_Params, .pPmSamplingObject = sampler->session,
        .pCounterDataImage = sampler->samples, .counterDataImageSize = sampler->sample_bytes,
        .sampleIndex = index);
    CUpti_Profiler_Host_EvaluateToGpuValues_Params request = PROFILER_ARGUMENTS(
        CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = metrics->host,
        .pCounterDataImage = sampler->samples, .counterDataImageSize = sampler->sample_bytes,
        .rangeIndex = index, .ppMetricNames = metrics->names, .numMetrics = metrics->count,
        .pMetricValues = values);
    if (!check(cupti.PmSamplingCounterDataGetSampleInfo(&times), "time a sample", error) ||
        !check(cupti.ProfilerHostEvaluateToGpuValues(&request), "evaluate a sample", error)) {
        return false;
    }
    sample->start = times.startTimestamp;
    sample->end = times.endTimestamp;
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        sample->values[i] = NAN;
    }
    for (size_t i = 0; i < metrics->count; i++) {
        sample->values[metrics->meanings[i]] = isfinite(values[i]) ? values[i] : NAN;
    }
    return true;
}

static bool hand_over(pm_sampler *sampler, pm_receiver *receive, void *context, failure *error) {
    CUpti_PmSampling_GetCounterDataInfo_Params held = PROFILER_ARGUMENTS(
        CUpti_PmSampling_GetCounterDataInfo_Params, .pCounterDataImage = sampler->samples,
        .counterDataImageSize = sampler->sample_bytes);
    if (!check(cupti.PmSamplingGetCounterDataInfo(&held), "count samples", error)) {
        return false;
    }
    for (size_t index = 0; index < held.numCompletedSamples; index++) {
        pm_sample sample;
        if (!evaluate(sampler, index, &sample, error)) {
            return false;
        }
        /* The first covers an unknown time before the start. */
        if (sampler->has_skipped_first) {
            receive(&sample, context);
        }
        sampler->has_skipped_first = true;
    }
    return empty_samples(sampler, error);
}

static void stop(pm_sampler *sampler) {
    if (sampler->is_started) {
        cupti.PmSamplingStop(&PROFILER_ARGUMENTS(CUpti_PmSampling_Stop_Params,
                                                 .pPmSamplingObject = sampler->session));
    }
    sampler->is_started = false;
}

bool pm_sampler_drain(pm_sampler *sampler, bool is_last, pm_receiver *receive, void *context,
                      failure *error) {
    if (is_last) {
        stop(sampler);
    }
    for (int round = 0; round < DECODES_PER_DRAIN; round++) {
        CUpti_PmSampling_DecodeData_Params decode = PROFILER_ARGUMENTS(
            CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler->session,
            .pCounterDataImage = sampler->samples, .counterDataImageSize = sampler->sample_bytes);
        CUptiResult result = cupti.PmSamplingDecodeData(&decode);
        bool overflowed = result == CUPTI_ERROR_OUT_OF_MEMORY || decode.overflow;
        sampler->overflows += overflowed;
        if ((!overflowed && !check(result, "decode samples", error)) ||
            !hand_over(sampler, receive, context, error)) {
            stop(sampler);
            return false;
        }
        if (decode.decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL) {
            break;
        }
    }
    return true;
}

void pm_sampler_close(pm_sampler *sampler) {
    stop(sampler);
    if (sampler->session != NULL) {
        cupti.PmSamplingDisable(&PROFILER_ARGUMENTS(CUpti_PmSampling_Disable_Params,
                                                    .pPmSamplingObject = sampler->session));
    }
    metric_set_release(&sampler->metrics);
    free(sampler->availability);
    free(sampler->samples);
    *sampler = (pm_sampler){0};
}

#else

bool pm_sampler_open(pm_sampler *sampler, int ordinal, int64_t interval_ns, failure *error) {
    (void)ordinal, (void)interval_ns;
    *sampler = (pm_sampler){0};
    return fail(error, "GPU counters need warplog to be built with CUDA 12.6 or later");
}

bool pm_sampler_drain(pm_sampler *sampler, bool is_last, pm_receiver *receive, void *context,
                      failure *error) {
    (void)sampler, (void)is_last, (void)receive, (void)context;
    return fail(error, "the sampler is not open");
}

void pm_sampler_close(pm_sampler *sampler) {
    (void)sampler;
}

#endif
