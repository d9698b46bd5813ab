#include "analyzer/commands/capture_options.h"

#include "base/clock.h"

#include <string.h>

void capture_options_describe(capture_options *options, capture_settings *settings) {
    static const char *const graph_modes[] = {"node", "whole", NULL};
    *settings = (capture_settings){
        .traces_cuda = true, .samples_nvml = true, .counter_interval_ns = MILLISECOND};
    *options = (capture_options){
        .cuda =
            {
                {"cuda", .flag = &settings->traces_cuda,
                 .help =
                     "Trace CUDA through CUPTI (the default; --no-cuda leaves it to other tools)"},
                {"graphs", .choice = &options->graph_mode, .choices = graph_modes,
                 .help = "Time each node of a graph (the default), or only each whole launch"},
                {"nvml", .flag = &settings->samples_nvml,
                 .help = "Sample energy, power, memory in use and GPM (the default; or --no-nvml)"},
                {"counters", .flag = &settings->samples_counters,
                 .help = "Sample hardware counters too. Needs privileges, and may fix the GPU's "
                         "clocks"},
                {"counter-interval", .integer = &settings->counter_interval_ns,
                 .type = TYPE_DURATION, .help = "Time between those samples (default 1ms)"},
                {"hang-timeout", .integer = &settings->hang_timeout_ns, .type = TYPE_DURATION,
                 .help = "When a thread's GPU work stalls this long, store it at once with no "
                         "times, so that a kill leaves the hung kernel's name (default: never)"},
            },
        .window =
            {
                {"delay", .integer = &settings->delay_ns, .type = TYPE_DURATION,
                 .help = "Record timing events only after this long"},
                {"duration", .integer = &options->duration_ns, .type = TYPE_DURATION,
                 .help = "And only for this long; the program runs on"},
                {"capture-range", .text = &options->range, .placeholder = "RANGE",
                 .help = "And only inside ranges of this name, or with " PROFILER_API_RANGE
                         " between cudaProfilerStart and cudaProfilerStop"},
            },
        .duration_ns = INT64_MAX,
    };
}

bool capture_options_apply(const capture_options *options, capture_settings *settings,
                           failure *error) {
    const char *range = options->range ? options->range : "";
    if (options->range != NULL && (*range == '\0' || strlen(range) >= sizeof settings->range)) {
        return fail(error, "--capture-range needs a name of 1 to %zu bytes",
                    sizeof settings->range - 1);
    }
    if (options->duration_ns <= 0) {
        return fail(error, "--duration must be more than 0");
    }
    if (settings->delay_ns < 0 || settings->hang_timeout_ns < 0) {
        return fail(error, "--delay and --hang-timeout can't be negative");
    }
    if (settings->counter_interval_ns < MILLISECOND / 50 ||
        settings->counter_interval_ns > SECOND) {
        return fail(error, "--counter-interval must be from 20us to 1s");
    }
    if (!settings->traces_cuda &&
        (settings->samples_counters || strcmp(range, PROFILER_API_RANGE) == 0)) {
        return fail(error,
                    "--no-cuda rules out --counters and --capture-range " PROFILER_API_RANGE);
    }
    memcpy(settings->range, range, strlen(range) + 1);
    settings->duration_ns = options->duration_ns < INT64_MAX ? options->duration_ns : 0;
    settings->traces_whole_graphs = options->graph_mode != 0;
    return true;
}
