/* Records the figures of Halide's profiler, for the `pipeline` and `stages` reports.
 *
 *     blur(input, output);       // compiled ahead of time, with the `profile` target feature
 *     warplog_halide_record();
 *
 * The profiler's structs differ between releases, so this is compiled against the program's own
 * HalideRuntime.h. Any thread may call it, also while pipelines run.
 */
#ifndef WARPLOG_HALIDE_H
#define WARPLOG_HALIDE_H

#include <HalideRuntime.h>
#include <warplog.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef WARPLOG_DISABLE
static inline void warplog_halide_record(void) {}
#else

/* Halide's totals for one pipeline, as they were when last recorded. */
typedef struct warplog_halide_baseline {
    struct warplog_halide_baseline *next;
    const char *name; /* Halide tells pipelines apart by this pointer and the number of Funcs */
    int func_count;
    /* Totals can grow back past the baseline after a reset, so they can't reveal one. Instead the
     * first Func's name is pointed at this copy of it, and a reset undoes that. */
    char first_func_name[64];
    warplog_profile *totals; /* each Func's, then the pipeline's */
} warplog_halide_baseline;

/* Weak, so that all translation units share it. The profiler's lock guards it. */
__attribute__((weak, visibility("default"))) warplog_halide_baseline *warplog_halide_baselines_v1;

static inline warplog_halide_baseline *
warplog_halide_find_baseline(const struct halide_profiler_pipeline_stats *pipeline) {
    warplog_halide_baseline *baseline = warplog_halide_baselines_v1;
    for (; baseline != NULL; baseline = baseline->next) {
        if (baseline->name == pipeline->name && baseline->func_count == pipeline->num_funcs) {
            return baseline;
        }
    }
    size_t count = (size_t)pipeline->num_funcs + 1;
    baseline =
        (warplog_halide_baseline *)calloc(1, sizeof *baseline + count * sizeof(warplog_profile));
    if (baseline != NULL) {
        baseline->next = warplog_halide_baselines_v1;
        baseline->name = pipeline->name;
        baseline->func_count = pipeline->num_funcs;
        baseline->totals = (warplog_profile *)(baseline + 1);
        warplog_halide_baselines_v1 = baseline;
    }
    return baseline;
}

/* Halide 18 dropped first_func_id, which followed num_funcs, and starts every pipeline's ids at 0.
 * Not every release says its version, so for those the field is looked for by its place. */
static inline int warplog_halide_first_func_id(struct halide_profiler_pipeline_stats *pipeline) {
    int id = 0;
#if !defined(HALIDE_VERSION_MAJOR) || HALIDE_VERSION_MAJOR < 18
    size_t place = offsetof(struct halide_profiler_pipeline_stats, num_funcs) + sizeof(int);
    if (place != offsetof(struct halide_profiler_pipeline_stats, runs)) {
        memcpy(&id, (const char *)pipeline + place, sizeof id);
    }
#endif
    (void)pipeline;
    return id;
}

static inline void warplog_halide_start_over(warplog_halide_baseline *baseline,
                                             struct halide_profiler_pipeline_stats *pipeline) {
    int first_id = warplog_halide_first_func_id(pipeline);
    warplog_name name = warplog_intern(pipeline->name);
    for (int i = 0; i <= pipeline->num_funcs; i++) {
        warplog_profile *totals = &baseline->totals[i];
        bool is_func = i < pipeline->num_funcs;
        memset(totals, 0, sizeof *totals);
        totals->pipeline = name;
        totals->stage = is_func ? warplog_intern(pipeline->funcs[i].name) : 0;
        totals->stage_id = is_func ? first_id + i : first_id;
        totals->stage_count = is_func ? WARPLOG_UNKNOWN : pipeline->num_funcs;
    }
    snprintf(baseline->first_func_name, sizeof baseline->first_func_name, "%s",
             pipeline->funcs[0].name);
    pipeline->funcs[0].name = baseline->first_func_name;
}

/* Records what has grown since `last`, and moves `last` up. Halide's counts are ints, which wrap.
 */
static inline void warplog_halide_record_growth(warplog_profile *last, warplog_profile *now) {
    now->size = sizeof *now;
    if (memcmp(last, now, sizeof *now) == 0) {
        return;
    }
    warplog_profile growth = *now;
    growth.runs = now->stage ? WARPLOG_UNKNOWN : (int64_t)(uint32_t)(now->runs - last->runs);
    growth.samples =
        now->stage ? WARPLOG_UNKNOWN : (int64_t)(uint32_t)(now->samples - last->samples);
    growth.num_allocs = (uint32_t)(now->num_allocs - last->num_allocs);
    growth.time_ns -= last->time_ns;
    growth.active_threads_numerator -= last->active_threads_numerator;
    growth.active_threads_denominator -= last->active_threads_denominator;
    growth.memory_total -= last->memory_total;
    growth.memory_current -= last->memory_current;
    warplog_profile_record(&growth);
    *last = *now;
}

/* The fields that a Func's and a pipeline's structs share by name, in every release. */
#define WARPLOG_HALIDE_READ(totals, stats)                                                         \
    (totals).time_ns = (int64_t)(stats)->time;                                                     \
    (totals).active_threads_numerator = (int64_t)(stats)->active_threads_numerator;                \
    (totals).active_threads_denominator = (int64_t)(stats)->active_threads_denominator;            \
    (totals).num_allocs = (int64_t)(stats)->num_allocs;                                            \
    (totals).memory_total = (int64_t)(stats)->memory_total;                                        \
    (totals).memory_current = (int64_t)(stats)->memory_current;                                    \
    (totals).memory_peak = (int64_t)(stats)->memory_peak

static inline void warplog_halide_record_pipeline(struct halide_profiler_pipeline_stats *pipeline) {
    warplog_halide_baseline *baseline = warplog_halide_find_baseline(pipeline);
    if (baseline == NULL) {
        warplog_problem(warplog_intern("Halide profiles not read"), warplog_intern("out of memory"),
                        1);
        return;
    }
    if (pipeline->funcs[0].name != baseline->first_func_name) {
        warplog_halide_start_over(baseline, pipeline);
    }
    warplog_profile *last = &baseline->totals[pipeline->num_funcs];
    warplog_profile now = *last;
    WARPLOG_HALIDE_READ(now, pipeline);
    now.runs = pipeline->runs;
    now.samples = pipeline->samples;
    warplog_halide_record_growth(last, &now);

    for (int i = 0; i < pipeline->num_funcs; i++) {
        now = baseline->totals[i];
        WARPLOG_HALIDE_READ(now, &pipeline->funcs[i]);
        warplog_halide_record_growth(&baseline->totals[i], &now);
    }
}

#undef WARPLOG_HALIDE_READ

/* Records what every pipeline has done since the last call. Call it after the last run, and as
 * often before that as you like. */
static inline void warplog_halide_record(void) {
    if (!warplog_is_recording()) {
        return;
    }
    struct halide_profiler_state *state = halide_profiler_get_state();
    halide_mutex_lock(&state->lock);
    for (struct halide_profiler_pipeline_stats *pipeline = state->pipelines; pipeline != NULL;
         pipeline = (struct halide_profiler_pipeline_stats *)pipeline->next) {
        if (pipeline->num_funcs > 0) {
            warplog_halide_record_pipeline(pipeline);
        }
    }
    halide_mutex_unlock(&state->lock);
}

#endif

/* halide_profiler_reset, having recorded what it would discard. */
static inline void warplog_halide_reset(void) {
    warplog_halide_record();
    halide_profiler_reset();
}

#ifdef __cplusplus
}
#endif

#endif
