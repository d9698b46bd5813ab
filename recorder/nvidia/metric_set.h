/* The hardware metrics that a chip can sample together. PM sampling has one pass, and which names
 * fit in it depends on the chip and on CUPTI's version, so CUPTI is asked. */
#ifndef WARPLOG_RECORDER_NVIDIA_METRIC_SET_H
#define WARPLOG_RECORDER_NVIDIA_METRIC_SET_H

#include "recorder/nvidia/libraries.h"

/* In order of importance. The last three only weigh the ratios. */
typedef enum {
    METRIC_SM_PERCENT,
    METRIC_LANES_PER_INSTRUCTION,
    METRIC_DRAM_PERCENT,
    METRIC_L2_HIT_PERCENT,
    METRIC_THREAD_INSTRUCTIONS,
    METRIC_WARP_INSTRUCTIONS,
    METRIC_L2_SECTORS,
    METRIC_COUNT
} metric;

typedef struct {
    size_t count;
    const char *names[METRIC_COUNT];
    metric meanings[METRIC_COUNT];
    struct CUpti_Profiler_Host_Object *host;
    uint8_t *image; /* CUPTI reads it for as long as it samples */
    size_t image_bytes;
} metric_set;

/* The arguments of a profiler call, which start with their size. */
#define PROFILER_ARGUMENTS(type, ...) ((type){.structSize = type##_STRUCT_SIZE, __VA_ARGS__})
/* For one that has grown since 12.6, where it ended at `last`. CUPTI refuses a size from a later
 * version, and the program's own may be older than this build's. */
#define GROWN_ARGUMENTS(type, last, ...)                                                           \
    ((type){.structSize = CUPTI_PROFILER_STRUCT_SIZE(type, last), __VA_ARGS__})

bool metric_set_choose(metric_set *set, const char *chip, const uint8_t *availability,
                       failure *error);
bool metric_set_has(const metric_set *set, metric wanted);
/* Frees the host object and the image, and keeps the names. */
void metric_set_release(metric_set *set);

#endif
