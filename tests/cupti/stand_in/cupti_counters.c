/* PM sampling. After a first sample of nonsense come, in turn and 1 ms long each:
 *
 *              SM    lanes  warp instructions  DRAM  L2 hits  sectors
 *     dense    100%  32     3000               90%   25%      4000
 *     sparse   50%   8      1000               30%   75%      1000
 *     idle     0     NaN    0                  0     NaN      0
 */
#include "cupti_parts.h"

#include "base/array.h"
#include "recorder/nvidia/libraries.h"

#ifdef HAVE_PM_SAMPLING

#include <math.h>

enum {
    SAMPLE_COUNT = 1 + 3 * 400 /* more than one decode has room for */
};

typedef struct {
    size_t room, first, count;
} counter_data;

struct CUpti_PmSampling_Object {
    const uint8_t *configuration;
    size_t configuration_bytes, decoded;
    uint64_t started_at;
    bool is_running;
};

static bool is_initialised;

#define CHECK_SIZE(type)                                                                           \
    rule(pParams->structSize == type##_STRUCT_SIZE && !pParams->pPriv,                             \
         "arguments start with their size")

#define FORWARD(name, type)                                                                        \
    CUptiResult name(type *pParams) { /* NOLINT(bugprone-macro-parentheses) */                     \
        return REAL(name)(pParams);                                                                \
    }

FORWARD(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params)
FORWARD(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params)
FORWARD(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params)
FORWARD(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params)
FORWARD(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params)

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams) {
    CUpti_Profiler_Host_Initialize_Params without_image = *pParams;
    rule(strcmp((const char *)pParams->pCounterAvailabilityImage, "all") == 0,
         "the device's counter availability is passed on");
    rule(pParams->structSize == 48, "arguments have the size that CUPTI 12.6 accepts");
    without_image.pCounterAvailabilityImage = NULL;
    CUptiResult result = REAL(cuptiProfilerHostInitialize)(&without_image);
    pParams->pHostObject = without_image.pHostObject;
    return result;
}

/* As the static objects of the libraries that the profiler loads are. */
static _Atomic bool is_destroyed;

static void destroy(void) {
    is_destroyed = true;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams) {
    atexit(destroy);
    enter_cupti();
    CHECK_SIZE(CUpti_Profiler_Initialize_Params);
    is_initialised = !has_fault("no_privileges");
    return is_initialised ? CUPTI_SUCCESS : CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
}

static const char *chip(void) {
    const char *name = getenv("STAND_IN_CHIP");
    return name ? name : "GH100";
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams) {
    rule(is_initialised, "the chip is named only after the profiler has started");
    pParams->pChipName = chip();
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params *pParams) {
    CHECK_SIZE(CUpti_PmSampling_GetCounterAvailability_Params);
    if (pParams->pCounterAvailabilityImage != NULL) {
        memcpy(pParams->pCounterAvailabilityImage, "all", pParams->counterAvailabilityImageSize);
    }
    pParams->counterAvailabilityImageSize = sizeof "all";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *pParams) {
    CHECK_SIZE(CUpti_PmSampling_Enable_Params);
    if (has_fault("busy_counters")) {
        return CUPTI_ERROR_HARDWARE_BUSY;
    }
    pParams->pPmSamplingObject = calloc(1, sizeof(CUpti_PmSampling_Object));
    return CUPTI_SUCCESS;
}

static void require_one_pass(const CUpti_PmSampling_Object *session) {
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
        CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE, NULL, session->configuration_bytes,
        (uint8_t *)session->configuration, 0};
    rule(cuptiProfilerHostGetNumOfPasses(&passes) == 0 && passes.numOfPasses == 1,
         "the configuration has one pass, and stays alive");
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *pParams) {
    rule(pParams->structSize == 60, "arguments have the size that CUPTI 12.6 accepts");
    rule(strcmp(chip(), "GA100") != 0 ||
             pParams->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL,
         "a GA100 has no timed trigger");
    pParams->pPmSamplingObject->configuration = pParams->pConfig;
    pParams->pPmSamplingObject->configuration_bytes = pParams->configSize;
    require_one_pass(pParams->pPmSamplingObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *pParams) {
    CHECK_SIZE(CUpti_PmSampling_GetCounterDataSize_Params);
    pParams->counterDataSize = sizeof(counter_data) + pParams->maxSamples;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *pParams) {
    CHECK_SIZE(CUpti_PmSampling_CounterDataImage_Initialize_Params);
    *(counter_data *)pParams->pCounterData =
        (counter_data){.room = pParams->counterDataSize - sizeof(counter_data)};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *pParams) {
    CUpti_PmSampling_Object *session = pParams->pPmSamplingObject;
    rule(session->configuration && !session->is_running, "sampling is configured, then started");
    session->is_running = true;
    session->started_at = gpu_clock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *pParams) {
    enter_cupti();
    CHECK_SIZE(CUpti_PmSampling_DecodeData_Params);
    rule(!is_destroyed, "the profiler is not used after its exit handlers");
    CUpti_PmSampling_Object *session = pParams->pPmSamplingObject;
    counter_data *data = (counter_data *)pParams->pCounterDataImage;
    rule(data->room > 0 && data->count == 0, "the counter data is initialised each time");
    size_t left = SAMPLE_COUNT - session->decoded;
    data->first = session->decoded;
    data->count = left < data->room ? left : data->room;
    session->decoded += data->count;
    pParams->decodeStopReason = left > data->room
                                    ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                    : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
    pParams->overflow = data->first == 0 && has_fault("overflow");
    machine.counter_decodes++;
    return pParams->overflow ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *pParams) {
    const counter_data *data = (const counter_data *)pParams->pCounterDataImage;
    pParams->numTotalSamples = data->room;
    pParams->numPopulatedSamples = pParams->numCompletedSamples = data->count;
    return CUPTI_SUCCESS;
}

static size_t sample_number(const uint8_t *image, size_t index) {
    const counter_data *data = (const counter_data *)image;
    rule(index < data->count, "only completed samples are read");
    return data->first + index;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params *pParams) {
    pParams->startTimestamp =
        pParams->pPmSamplingObject->started_at +
        1000000 * sample_number(pParams->pCounterDataImage, pParams->sampleIndex);
    pParams->endTimestamp = pParams->startTimestamp + 1000000;
    return CUPTI_SUCCESS;
}

static double value_of(const char *name, size_t phase) {
    static const struct {
        const char *part;
        double values[3];
    } metrics[] = {
        {"sm__cycles_active", {100, 50, 0}},    {"per_inst_executed", {32, 8, NAN}},
        {"sm__inst_executed", {3000, 1000, 0}}, {"sm__thread_inst_executed", {96000, 8000, 0}},
        {"dram__throughput", {90, 30, 0}},      {"sector_hit_rate", {25, 75, NAN}},
        {"lts__t_sectors", {4000, 1000, 0}},
    };
    size_t i = 0;
    while (strstr(name, metrics[i].part) == NULL) {
        rule(++i < COUNT_OF(metrics), "the stand-in knows the metric");
    }
    return metrics[i].values[phase];
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
    size_t number = sample_number(pParams->pCounterDataImage, pParams->rangeIndex);
    for (size_t i = 0; i < pParams->numMetrics; i++) {
        pParams->pMetricValues[i] =
            number ? value_of(pParams->ppMetricNames[i], (number - 1) % 3) : 1e12;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *pParams) {
    rule(!machine.has_met_fatal_error, "a finalised CUPTI is left alone");
    rule(pParams->pPmSamplingObject->is_running, "only running sampling is stopped");
    require_one_pass(pParams->pPmSamplingObject);
    pParams->pPmSamplingObject->is_running = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *pParams) {
    rule(!pParams->pPmSamplingObject->is_running, "sampling is stopped before it is disabled");
    rule(!is_enabled(CUPTI_ACTIVITY_KIND_MEMORY2) || machine.forced_flushes > 0,
         "activity is flushed before sampling is disabled");
    free(pParams->pPmSamplingObject);
    return CUPTI_SUCCESS;
}

#endif
