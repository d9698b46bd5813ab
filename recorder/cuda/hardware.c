/* The thread that samples the GPUs in use. Their figures cover the whole device, so of the
 * processes that share one, only the holder of its lease samples it. */
#include "recorder/cuda/capture.h"

#include "recorder/nvidia/nvml_meter.h"
#include "recorder/nvidia/pm_sampler.h"

#include <stdio.h>
#include <unistd.h>

#define SAMPLE_INTERVAL (200 * MILLISECOND)
/* How long a GPU goes unsampled after its holder was killed. */
#define LEASE_TIME (3 * SECOND)

typedef struct {
    int ordinal;
    int64_t lease;
    bool has_meter, is_measuring;
    int64_t read_at_ns;
    nvml_meter meter;
    pm_sampler counters;
    failure no_meter, no_counters;
} station;

static station *stations[CAPTURE_DEVICE_LIMIT];

static bool renew_lease(int ordinal, int64_t *lease, int64_t until_ns) {
    _Atomic int64_t *shared = &capture.shared->sampling_leases[trace_device(ordinal)];
    int64_t current = atomic_load(shared);
    bool is_ours = (current == *lease || current < warplog_now()) &&
                   atomic_compare_exchange_strong(shared, &current, until_ns);
    *lease = is_ours ? until_ns : 0;
    return is_ours;
}

static void explain(const station *gpu, const char *figure, const char *reason, const char *more) {
    char text[2 * sizeof gpu->no_meter.message + 2];
    snprintf(text, sizeof text, "%s%s%s", reason, *more ? "; " : "", more);
    hardware_gap_row row = {.device = trace_device(gpu->ordinal),
                            .figure = warplog_intern(figure),
                            .reason = warplog_intern(text)};
    emit_gpu_row(TABLE_HARDWARE_GAP_ROWS, &row, sizeof row, gpu->ordinal, CELL_NULL, CELL_NULL);
}

static void explain_gaps(const station *gpu) {
    const metric_set *sampled = &gpu->counters.metrics;
    const char *no_counter = gpu->counters.is_started
                                 ? "its counters don't fit in one pass with this GPU and CUPTI"
                                 : gpu->no_counters.message;
    const char *no_gpm = (gpu->has_meter ? &gpu->meter.no_gpm : &gpu->no_meter)->message;
    const char *no_joules = gpu->no_meter.message;
    if (gpu->has_meter) {
        no_joules = *gpu->meter.no_power.message ? gpu->meter.no_energy.message : "";
    }
    if (!metric_set_has(sampled, METRIC_LANES_PER_INSTRUCTION)) {
        explain(gpu, "simd_utilization", no_counter, "");
    }
    if (!metric_set_has(sampled, METRIC_L2_HIT_PERCENT)) {
        explain(gpu, "cache_efficiency", no_counter, "");
    }
    if (!metric_set_has(sampled, METRIC_DRAM_PERCENT) && *no_gpm) {
        explain(gpu, "memory_bandwidth_utilization", no_gpm, no_counter);
    }
    if (*no_joules) {
        explain(gpu, "energy_efficiency", no_joules, "");
    } else if (!metric_set_has(sampled, METRIC_THREAD_INSTRUCTIONS) &&
               !metric_set_has(sampled, METRIC_WARP_INSTRUCTIONS)) {
        explain(gpu, "energy_efficiency",
                "unless warplog_work declares operations, instructions must be counted",
                no_counter);
    }
}

static bool load_nvml_once(failure *error) {
    static bool has_tried;
    static bool is_loaded;
    static failure reason = {.message = "NVML was turned off by --no-nvml"};
    if (!has_tried && capture.settings.samples_nvml) {
        is_loaded = nvml_load(&reason);
    }
    has_tried = true;
    *error = reason;
    return is_loaded;
}

static void open_counters(station *gpu) {
    if (!capture.settings.samples_counters) {
        failure_set(&gpu->no_counters, 0, "it needs `warplog record --counters`");
        return;
    }
    if (!capture.has_cupti) {
        gpu->no_counters = capture.no_cupti;
    } else if (pm_sampler_open(&gpu->counters, gpu->ordinal, capture.settings.counter_interval_ns,
                               &gpu->no_counters)) {
        finish_before_loaded_libraries(); /* the metrics are evaluated by one just loaded */
        return;
    }
    report_problem(PROBLEM_NO_COUNTERS, gpu->no_counters.message, 1);
}

static warplog_hardware_sample new_sample(const station *gpu, const char *source, int64_t start_ns,
                                          int64_t duration_ns) {
    warplog_hardware_sample sample = WARPLOG_HARDWARE_SAMPLE_INIT;
    sample.source = warplog_intern(source);
    sample.device = gpu->ordinal;
    sample.start_ns = start_ns;
    sample.duration_ns = duration_ns;
    return sample;
}

/* An idle interval has no ratio, and must count for nothing. */
static void weigh(double ratio, double weight, double *part, double *whole) {
    *part = weight == 0 ? 0 : ratio * weight;
    *whole = isnan(*part) ? NAN : weight;
}

static void record_counters(const pm_sample *read, void *context) {
    const station *gpu = context;
    const double *values = read->values;
    warplog_hardware_sample sample = new_sample(gpu, "PM sampling", 0, 0);
    pthread_mutex_lock(&capture.lock);
    clock_interval(read->start, read->end, &sample.start_ns, &sample.duration_ns);
    pthread_mutex_unlock(&capture.lock);
    if (sample.start_ns == CELL_NULL) {
        return;
    }
    double time = (double)sample.duration_ns;
    weigh(values[METRIC_SM_PERCENT] / 100, time, &sample.sm_active, &sample.sm_elapsed);
    weigh(values[METRIC_DRAM_PERCENT] / 100, time, &sample.dram_moved, &sample.dram_possible);
    /* Where the chip can't count what a ratio is made of, the time that SMs were active weighs it.
     */
    const metric_set *sampled = &gpu->counters.metrics;
    double busy = metric_set_has(sampled, METRIC_SM_PERCENT) ? sample.sm_active : time;
    bool counts_warps = metric_set_has(sampled, METRIC_WARP_INSTRUCTIONS);
    if (metric_set_has(sampled, METRIC_LANES_PER_INSTRUCTION)) {
        weigh(values[METRIC_LANES_PER_INSTRUCTION] / 32,
              counts_warps ? 32 * values[METRIC_WARP_INSTRUCTIONS] : busy, &sample.active_lanes,
              &sample.issued_lanes);
    }
    if (metric_set_has(sampled, METRIC_L2_HIT_PERCENT)) {
        weigh(values[METRIC_L2_HIT_PERCENT] / 100,
              metric_set_has(sampled, METRIC_L2_SECTORS) ? values[METRIC_L2_SECTORS] : busy,
              &sample.l2_hits, &sample.l2_lookups);
    }
    sample.instructions = counts_warps && !metric_set_has(sampled, METRIC_THREAD_INSTRUCTIONS)
                              ? sample.active_lanes
                              : values[METRIC_THREAD_INSTRUCTIONS];
    warplog_hardware_record(&sample);
}

static void drain_counters(station *gpu, bool is_last) {
    failure error;
    if (gpu->counters.is_started &&
        !pm_sampler_drain(&gpu->counters, is_last, record_counters, gpu, &error)) {
        report_problem(PROBLEM_NO_COUNTERS, error.message, 1);
    }
    report_problem("lost counter samples", "the GPU's buffer filled; raise --counter-interval",
                   gpu->counters.overflows);
    gpu->counters.overflows = 0;
    if (is_last) {
        pm_sampler_close(&gpu->counters);
    }
}

static void record_level(const station *gpu, const char *name, double value) {
    counter_row row = {.start_ns = gpu->read_at_ns, .name = warplog_intern(name), .value = value};
    if (!isnan(value)) {
        emit_row(TABLE_COUNTER_ROWS, &row, sizeof row, gpu->ordinal, CELL_NULL, CELL_NULL);
    }
}

/* A reading at each edge of the window keeps the samples inside it. */
static void read_meter(station *gpu, bool goes_on) {
    int64_t began_ns = gpu->read_at_ns;
    int64_t now = warplog_now();
    if (!gpu->has_meter ||
        (goes_on == gpu->is_measuring && (!goes_on || now - began_ns < SAMPLE_INTERVAL))) {
        return;
    }
    nvml_reading reading = nvml_meter_read(&gpu->meter, now - began_ns);
    gpu->read_at_ns = now;
    record_level(gpu, "GPU power (W)", reading.watts);
    record_level(gpu, "GPU memory in use (bytes)", reading.memory_bytes);
    if (gpu->is_measuring && !isnan(reading.joules)) {
        warplog_hardware_sample sample = new_sample(
            gpu, reading.is_from_power ? "NVML power" : "NVML", began_ns, now - began_ns);
        sample.joules = reading.joules;
        warplog_hardware_record(&sample);
    }
    if (gpu->is_measuring && !(isnan(reading.sm_share) && isnan(reading.dram_share))) {
        warplog_hardware_sample sample = new_sample(gpu, "GPM", began_ns, now - began_ns);
        double time = (double)sample.duration_ns;
        weigh(reading.sm_share, time, &sample.sm_active, &sample.sm_elapsed);
        weigh(reading.dram_share, time, &sample.dram_moved, &sample.dram_possible);
        warplog_hardware_record(&sample);
    }
    gpu->is_measuring = goes_on;
}

static station *open_station(int ordinal, const gpu_identity *identity) {
    int64_t lease = 0;
    station *gpu = NULL;
    if (renew_lease(ordinal, &lease, warplog_now() + LEASE_TIME) &&
        (gpu = calloc(1, sizeof *gpu))) {
        devices_relax_capture_mode();
        gpu->ordinal = ordinal;
        gpu->lease = lease;
        pthread_mutex_lock(&capture.loading_lock);
        gpu->has_meter = load_nvml_once(&gpu->no_meter) &&
                         nvml_meter_open(&gpu->meter, identity, &gpu->no_meter);
        open_counters(gpu);
        pthread_mutex_unlock(&capture.loading_lock);
        explain_gaps(gpu);
    }
    return gpu;
}

static void sample_all(bool is_last) {
    for (int ordinal = 0; ordinal < CAPTURE_DEVICE_LIMIT; ordinal++) {
        const gpu_identity *identity = is_last ? NULL : device_in_use(ordinal);
        if (stations[ordinal] == NULL && identity != NULL) {
            stations[ordinal] = open_station(ordinal, identity);
        }
        station *gpu = stations[ordinal];
        if (gpu == NULL) {
            continue;
        }
        if (renew_lease(ordinal, &gpu->lease, warplog_now() + LEASE_TIME)) {
            read_meter(gpu, !is_last && capture_is_open(capture.shared, warplog_now()));
        } else {
            gpu->is_measuring = false;
        }
        if (capture.has_cupti) {
            drain_counters(gpu, is_last);
        }
        if (is_last) {
            renew_lease(ordinal, &gpu->lease, 0);
        }
    }
}

void *run_sampler(void *unused) {
    helper_thread *self = &capture.sampler;
    self->id = (uint32_t)gettid();
    for (uint32_t rings = self->doorbell; !self->must_stop; rings = self->doorbell) {
        sample_all(false);
        helper_sleep(self, rings, warplog_now() + SAMPLE_INTERVAL);
    }
    sample_all(true);
    return unused;
}
