#include "recorder/nvidia/metric_set.h"

#include "base/array.h"

bool metric_set_has(const metric_set *set, metric wanted) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->meanings[i] == wanted) {
            return true;
        }
    }
    return false;
}

#ifdef HAVE_PM_SAMPLING

static const struct {
    metric meaning;
    const char *name;
} candidates[] = {
    {METRIC_SM_PERCENT, "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {METRIC_LANES_PER_INSTRUCTION,
     "sm__average_thread_inst_executed_pred_on_per_inst_executed_realtime.ratio"},
    {METRIC_DRAM_PERCENT, "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {METRIC_L2_HIT_PERCENT, "LTS.TriageCompute.lts__average_t_sector_hit_rate_realtime.pct"},
    {METRIC_L2_HIT_PERCENT, "lts__average_t_sector_hit_rate_realtime.pct"},
    {METRIC_THREAD_INSTRUCTIONS, "sm__thread_inst_executed_pred_on_realtime.sum"},
    {METRIC_WARP_INSTRUCTIONS, "sm__inst_executed_realtime.sum"},
    {METRIC_L2_SECTORS, "lts__t_sectors.sum"},
};

void metric_set_release(metric_set *set) {
    if (set->host != NULL) {
        cupti.ProfilerHostDeinitialize(
            &PROFILER_ARGUMENTS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = set->host));
    }
    free(set->image);
    set->host = NULL;
    set->image = NULL;
}

/* Whether the set's names are all known and fit in one pass. */
static bool make_image(metric_set *set) {
    CUpti_Profiler_Host_GetConfigImageSize_Params size =
        PROFILER_ARGUMENTS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = set->host);
    if (cupti.ProfilerHostConfigAddMetrics(&PROFILER_ARGUMENTS(
            CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = set->host,
            .ppMetricNames = set->names, .numMetrics = set->count)) != CUPTI_SUCCESS ||
        cupti.ProfilerHostGetConfigImageSize(&size) != CUPTI_SUCCESS) {
        return false;
    }
    set->image_bytes = size.configImageSize;
    set->image = calloc(1, set->image_bytes);
    CUpti_Profiler_Host_GetNumOfPasses_Params passes =
        PROFILER_ARGUMENTS(CUpti_Profiler_Host_GetNumOfPasses_Params,
                           .configImageSize = set->image_bytes, .pConfigImage = set->image);
    return set->image != NULL &&
           cupti.ProfilerHostGetConfigImage(&PROFILER_ARGUMENTS(
               CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = set->host,
               .configImageSize = set->image_bytes, .pConfigImage = set->image)) == CUPTI_SUCCESS &&
           cupti.ProfilerHostGetNumOfPasses(&passes) == CUPTI_SUCCESS && passes.numOfPasses == 1;
}

static bool make_host(metric_set *set, const char *chip, const uint8_t *availability,
                      failure *error) {
    CUpti_Profiler_Host_Initialize_Params host =
        GROWN_ARGUMENTS(CUpti_Profiler_Host_Initialize_Params, pHostObject,
                        .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip,
                        .pCounterAvailabilityImage = availability);
    bool is_made =
        cupti_check(cupti.ProfilerHostInitialize(&host), "load this chip's metrics", error);
    set->host = is_made ? host.pHostObject : NULL;
    return is_made;
}

bool metric_set_choose(metric_set *set, const char *chip, const uint8_t *availability,
                       failure *error) {
    *set = (metric_set){0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (metric_set_has(set, candidates[i].meaning)) {
            continue;
        }
        /* A metric can't be taken back, so each try has a host object of its own. */
        if (!make_host(set, chip, availability, error)) {
            return false;
        }
        set->names[set->count] = candidates[i].name;
        set->meanings[set->count++] = candidates[i].meaning;
        if (!make_image(set)) {
            set->count--;
        }
        metric_set_release(set);
    }
    return make_host(set, chip, availability, error) &&
           ((set->count > 0 && make_image(set)) ||
            fail(error, "CUPTI can sample none of the metrics on a %s", chip));
}

#endif
