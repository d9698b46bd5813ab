/* The small CUDA programs that test_capture.c records: `cupti_scenario NAME`. */
#ifndef WARPLOG_TESTS_CUPTI_SCENARIOS_H
#define WARPLOG_TESTS_CUPTI_SCENARIOS_H

#include "program.h"

// clang-format off
#define SCENARIOS(NAME) \
    NAME(work) NAME(bad_records) NAME(event_waits) NAME(many_threads) NAME(clock_step) \
    NAME(killed) NAME(hung) NAME(running_at_exit) NAME(forks) NAME(taken_over) NAME(sampled) \
    NAME(counted) NAME(profiler_api) NAME(named_range) NAME(delayed) NAME(memory) NAME(graphs) \
    NAME(stalled) NAME(fatal_error) NAME(taken_over_while_busy)
// clang-format on

#define DECLARE_SCENARIO(name) void scenario_##name(void);
SCENARIOS(DECLARE_SCENARIO)

#endif
