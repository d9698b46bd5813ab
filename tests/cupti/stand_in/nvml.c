/* A GPU that draws 250 W, holds 3 GiB, and keeps 80% of its SMs and 40% of its DRAM busy. Its
 * energy counter moves by 50 J at each reading, so that sums don't depend on timing. */
#include "recorder/nvidia/nvml.h"
#include "machine.h"

#include "base/clock.h"

enum {
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6
};

struct nvmlDevice_st {
    unsigned long long millijoules;
};

struct nvmlGpmSample_st {
    int64_t time_ns;
};

static bool is_initialised;

__attribute__((constructor)) static void load(void) {
    machine.is_loading_nvml = true;
    sleep_ns(has_fault("slow_nvml") ? 200 * MILLISECOND : 0);
    machine.is_loading_nvml = false;
}

nvml_status nvmlInit_v2(void) {
    is_initialised = !has_fault("no_nvml");
    return is_initialised ? 0 : NOT_SUPPORTED;
}

const char *nvmlErrorString(nvml_status status) {
    return status == NOT_FOUND ? "Not Found" : "Not Supported";
}

nvml_status nvmlDeviceGetHandleByUUID(const char *uuid, nvml_device *device) {
    static const char start[] = "GPU-ffeeddcc-bbaa-9988-7766-55443322110";
    static struct nvmlDevice_st devices[] = {{7000000}, {9000000}};
    rule(is_initialised, "NVML is initialised first");
    if (strlen(uuid) != sizeof start || strncmp(uuid, start, sizeof start - 1) != 0) {
        return NOT_FOUND;
    }
    *device = &devices[uuid[sizeof start - 1] == '1'];
    return 0;
}

nvml_status nvmlDeviceGetTotalEnergyConsumption(nvml_device device,
                                                unsigned long long *millijoules) {
    *millijoules = device->millijoules += 50000;
    return has_fault("no_energy") ? NOT_SUPPORTED : 0;
}

nvml_status nvmlDeviceGetPowerUsage(nvml_device device, unsigned *milliwatts) {
    (void)device;
    *milliwatts = 250000;
    machine.power_readings++;
    return has_fault("no_power") ? NOT_SUPPORTED : 0;
}

nvml_status nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory) {
    (void)device;
    *memory = (nvml_memory){80ULL << 30, 77ULL << 30, 3ULL << 30};
    return 0;
}

nvml_status nvmlGpmQueryDeviceSupport(nvml_device device, gpm_support *support) {
    (void)device;
    rule(support->version == 1, "a GPM struct has its version");
    support->is_supported = !has_fault("no_gpm");
    return 0;
}

nvml_status nvmlGpmSampleAlloc(gpm_sample *sample) {
    *sample = calloc(1, sizeof **sample);
    return 0;
}

nvml_status nvmlGpmSampleGet(nvml_device device, gpm_sample sample) {
    (void)device;
    sample->time_ns = monotonic_ns();
    return 0;
}

nvml_status nvmlGpmMetricsGet(gpm_request *request) {
    rule(request->version == 1, "a GPM struct has its version");
    rule(request->first->time_ns != 0 &&
             request->second->time_ns - request->first->time_ns > 100 * MILLISECOND,
         "GPM samples are in order and over 100 ms apart");
    for (unsigned i = 0; i < request->count; i++) {
        gpm_metric *metric = &request->metrics[i];
        metric->status = metric->id == 2 || metric->id == 10 ? 0 : NOT_SUPPORTED;
        metric->value = metric->id == 2 ? 80 : 40;
    }
    return 0;
}
