/* One GPU's energy, power, memory and GPM figures, from NVML, which must have been loaded. */
#ifndef WARPLOG_RECORDER_NVIDIA_NVML_METER_H
#define WARPLOG_RECORDER_NVIDIA_NVML_METER_H

#include "recorder/nvidia/libraries.h"

typedef struct {
    nvml_device device;
    /* Each is empty where that works. With no energy counter, joules come from power. */
    failure no_energy, no_power, no_gpm;
    gpm_sample earlier, later;
    int64_t earlier_ns;        /* when it was taken, or 0 */
    double millijoules, watts; /* at the last reading */
} nvml_meter;

/* NaN is "not measured". */
typedef struct {
    double watts, memory_bytes;          /* now */
    double joules, sm_share, dram_share; /* since the last reading */
    bool is_from_power;
} nvml_reading;

/* Takes a first reading. */
bool nvml_meter_open(nvml_meter *meter, const gpu_identity *gpu, failure *error);
nvml_reading nvml_meter_read(nvml_meter *meter, int64_t elapsed_ns);

#endif
