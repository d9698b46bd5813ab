#include "recorder/nvidia/nvml_meter.h"

#include "base/clock.h"

#include <math.h>

/* NVML refreshes its samples at this rate. */
#define SHORTEST_GPM_INTERVAL (100 * MILLISECOND)

static void open_gpm(nvml_meter *meter) {
    gpm_support support = {.version = GPM_STRUCT_VERSION};
    failure *error = &meter->no_gpm;
    if (nvml.GpmQueryDeviceSupport(meter->device, &support) != 0 || !support.is_supported) {
        failure_set(error, 0, "this GPU has no GPM, which came with Hopper");
    } else if (!nvml_check(nvml.GpmSampleAlloc(&meter->earlier), "start GPM", error) ||
               !nvml_check(nvml.GpmSampleAlloc(&meter->later), "start GPM", error)) {
        meter->earlier = NULL;
    }
}

bool nvml_meter_open(nvml_meter *meter, const gpu_identity *gpu, failure *error) {
    *meter = (nvml_meter){.millijoules = NAN, .watts = NAN};
    if (!nvml_check(nvml.DeviceGetHandleByUUID(gpu->uuid, &meter->device), "find the GPU", error)) {
        return false;
    }
    open_gpm(meter);
    nvml_meter_read(meter, 0);
    return true;
}

static double share_of(const gpm_metric *metric) {
    return metric->status == 0 ? metric->value / 100 : NAN;
}

static void read_gpm(nvml_meter *meter, nvml_reading *reading) {
    bool is_due =
        meter->earlier_ns != 0 && monotonic_ns() - meter->earlier_ns > SHORTEST_GPM_INTERVAL;
    bool is_sampled =
        nvml_check(nvml.GpmSampleGet(meter->device, meter->later), "sample GPM", &meter->no_gpm);
    if (is_sampled && is_due) {
        gpm_request request = {
            GPM_STRUCT_VERSION, 2, meter->earlier, meter->later,
            .metrics = {{.id = GPM_SM_UTILIZATION}, {.id = GPM_DRAM_UTILIZATION}}};
        if (nvml_check(nvml.GpmMetricsGet(&request), "compute GPM figures", &meter->no_gpm)) {
            nvml_check(request.metrics[1].status, "measure DRAM bandwidth", &meter->no_gpm);
            reading->sm_share = share_of(&request.metrics[0]);
            reading->dram_share = share_of(&request.metrics[1]);
        }
    }
    gpm_sample spare = meter->earlier;
    meter->earlier = meter->later;
    meter->later = spare;
    meter->earlier_ns = is_sampled ? monotonic_ns() : 0;
}

nvml_reading nvml_meter_read(nvml_meter *meter, int64_t elapsed_ns) {
    nvml_reading reading = {NAN, NAN, NAN, NAN, NAN, false};
    unsigned long long millijoules = 0;
    unsigned milliwatts = 0;
    nvml_memory memory;
    bool has_energy = nvml_check(nvml.DeviceGetTotalEnergyConsumption(meter->device, &millijoules),
                                 "read the energy counter", &meter->no_energy);
    if (nvml_check(nvml.DeviceGetPowerUsage(meter->device, &milliwatts), "read power",
                   &meter->no_power)) {
        reading.watts = milliwatts / 1e3;
    }
    if (nvml.DeviceGetMemoryInfo(meter->device, &memory) == 0) {
        reading.memory_bytes = (double)memory.used;
    }
    reading.is_from_power = !has_energy;
    if (!has_energy) {
        reading.joules = (meter->watts + reading.watts) / 2 * (double)elapsed_ns / 1e9;
    } else if ((double)millijoules >= meter->millijoules) {
        reading.joules = ((double)millijoules - meter->millijoules) / 1e3;
    }
    meter->millijoules = has_energy ? (double)millijoules : NAN;
    meter->watts = reading.watts;
    if (meter->earlier != NULL) {
        read_gpm(meter, &reading);
    }
    return reading;
}
