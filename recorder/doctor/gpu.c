#include "recorder/collector/program.h"
#include "recorder/doctor/doctor.h"
#include "recorder/nvidia/nvml_meter.h"
#include "recorder/nvidia/pm_sampler.h"

#include "base/clock.h"

#include <errno.h>
#include <stdio.h>

#define TRACING "Kernels, copies, memory"

const char *doctor_cuda_obstacle(void) {
    return driver_load(&(failure){0}) ? NULL : "this machine has no NVIDIA driver";
}

/* Returns the number of GPUs. */
static int examine_driver(void) {
    failure finding;
    int version = 0;
    int count = 0;
    bool is_loaded = driver_load(&finding);
    CUresult result = is_loaded ? driver.Init(0) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS) {
        const char *reason = NULL;
        driver.GetErrorString(result, &reason);
        failure_set(&finding, 0, "it did not start: %s", reason ? reason : "no reason given");
    } else if (is_loaded) {
        driver.DriverGetVersion(&version);
        driver.DeviceGetCount(&count);
        failure_set(&finding, 0, "for CUDA %d.%d, with %d GPU%s", version / 1000,
                    version % 1000 / 10, count, count == 1 ? "" : "s");
    }
    print_finding(count > 0, "NVIDIA driver", finding.message);
    if (count == 0) {
        print_remedy(is_loaded
                         ? "Check nvidia-smi and CUDA_VISIBLE_DEVICES."
                         : "Install it. In a container, pass the GPU in (docker run --gpus all).");
        print_finding(false, "GPU work and hardware", "they need the driver and a GPU");
    }
    return count;
}

static bool examine_cupti(void) {
    failure finding = {.code = EBUSY};
    const char *rival = program_rival_injection();
    if (rival != NULL) {
        snprintf(finding.message, sizeof finding.message, "CUDA_INJECTION64_PATH names %s", rival);
    } else if (cupti_load(NULL, &finding)) {
        failure_set(&finding, 0, "through %s (API %u), or a program's own CUPTI", cupti.path,
                    cupti.version);
        print_finding(true, TRACING, finding.message);
        return true;
    }
    print_finding(false, TRACING, finding.message);
    print_remedy(
        finding.code == EBUSY
            ? "Run warplog outside the other profiler."
            : "Install the CUPTI of your CUDA version. PyTorch brings its own, and needs none.");
    return false;
}

static void examine_nvml(const gpu_identity *gpu, failure error) {
    nvml_meter meter;
    if (*error.message || !nvml_meter_open(&meter, gpu, &error)) {
        print_finding(false, "  Energy, power, GPM", error.message);
        print_remedy("NVML comes with the driver. A container needs the `utility` capability.");
        return;
    }
    bool has_power = !*meter.no_power.message;
    const char *from_power = has_power ? "estimated from power" : meter.no_energy.message;
    print_finding(has_power || !*meter.no_energy.message, "  Energy",
                  *meter.no_energy.message ? from_power : "from NVML's counter");
    print_finding(has_power, "  Power", has_power ? "from NVML" : meter.no_power.message);
    bool has_gpm = !*meter.no_gpm.message;
    print_finding(has_gpm, "  SM and DRAM use", has_gpm ? "from GPM" : meter.no_gpm.message);
    if (!has_gpm) {
        print_remedy("`warplog record --counters` measures them too.");
    }
}

static void examine_counters(int ordinal, const gpu_identity *gpu) {
    static const char *const meanings[] = {
        [METRIC_SM_PERCENT] = "SM activity",
        [METRIC_LANES_PER_INSTRUCTION] = "active lanes",
        [METRIC_DRAM_PERCENT] = "DRAM bandwidth",
        [METRIC_L2_HIT_PERCENT] = "L2 hits",
        [METRIC_THREAD_INSTRUCTIONS] = "instructions",
    };
    failure finding;
    pm_sampler sampler;
    CUcontext context = NULL;
    driver.DevicePrimaryCtxRetain(&context, gpu->handle); /* as a program would have */
    bool works = pm_sampler_open(&sampler, ordinal, MILLISECOND, &finding);
    if (works) {
        failure_set(&finding, 0, "%s:", sampler.chip);
        for (metric wanted = 0; wanted <= METRIC_THREAD_INSTRUCTIONS; wanted++) {
            failure_set(&finding, 0, "%s%s %s%s", finding.message, wanted ? "," : "",
                        metric_set_has(&sampler.metrics, wanted) ? "" : "no ", meanings[wanted]);
        }
        pm_sampler_close(&sampler);
    }
    print_finding(works, "  Counters (--counters)", finding.message);
}

void examine_gpus(void) {
    int count = examine_driver();
    if (count == 0) {
        return;
    }
    bool has_cupti = examine_cupti();
    failure no_nvml = {0};
    nvml_load(&no_nvml);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        gpu_identity gpu;
        if (!driver_identify(ordinal, &gpu)) {
            print_finding(false, "A GPU", "the driver would not describe it");
            continue;
        }
        printf("\nGPU %d: %s, %zu MiB, %s\n", ordinal, gpu.name, gpu.memory_bytes >> 20, gpu.uuid);
        examine_nvml(&gpu, no_nvml);
        if (has_cupti) {
            examine_counters(ordinal, &gpu);
        } else {
            print_finding(false, "  Counters (--counters)", "they need CUPTI");
        }
    }
}
