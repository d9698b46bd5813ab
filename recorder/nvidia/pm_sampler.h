/* One GPU's hardware counters, from CUPTI's PM sampling. CUPTI must have been loaded. */
#ifndef WARPLOG_RECORDER_NVIDIA_PM_SAMPLER_H
#define WARPLOG_RECORDER_NVIDIA_PM_SAMPLER_H

#include "recorder/nvidia/metric_set.h"

typedef struct {
    struct CUpti_PmSampling_Object *session; /* NULL unless it is open */
    const char *chip;
    metric_set metrics;
    uint8_t *availability, *samples;
    size_t sample_bytes;
    bool is_started, has_skipped_first;
    int64_t overflows; /* times that samples were lost; the caller may reset it */
} pm_sampler;

typedef struct {
    uint64_t start, end;         /* on CUPTI's clock */
    double values[METRIC_COUNT]; /* NaN where not sampled */
} pm_sample;

typedef void pm_receiver(const pm_sample *sample, void *context);

/* Starts sampling. On failure there is nothing to close. */
bool pm_sampler_open(pm_sampler *sampler, int ordinal, int64_t interval_ns, failure *error);
/* Hands over what has been sampled since the last call. The last drain stops the sampling. */
bool pm_sampler_drain(pm_sampler *sampler, bool is_last, pm_receiver *receive, void *context,
                      failure *error);
/* Flush CUPTI's activity first. */
void pm_sampler_close(pm_sampler *sampler);

#endif
