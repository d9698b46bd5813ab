/* Runs a program under `warplog record`, on the stand-in machine, into t.db. */
#ifndef WARPLOG_TESTS_CUPTI_RECORDING_H
#define WARPLOG_TESTS_CUPTI_RECORDING_H

#include "tests/support/support.h"

#define STAND_INS BUILD_DIR "/tests/stand_ins"
#define PROBLEMS "SELECT kind, sum(count) FROM problems GROUP BY kind"
#define KERNELS "SELECT name, duration_ns FROM kernels ORDER BY name"

/* A command's prefix. Skips the test in a build with no stand-ins. */
static inline const char *on_stand_ins(void) {
#ifndef HAVE_STAND_INS
    skip();
#endif
    return "env -u CUDA_VISIBLE_DEVICES -u WARPLOG_CUPTI LD_LIBRARY_PATH=" STAND_INS;
}

/* Returns what was printed on stderr. */
static inline const char *record_with(const char *variables, const char *options,
                                      const char *program, int status) {
    command_result result = run_command("%s %s warplog record -o t.db --force %s -- %s",
                                        on_stand_ins(), variables, options, program);
    if (result.status != status) {
        fail_msg("%s exited with %d: %s", program, result.status, result.err);
    }
    return result.err;
}

static inline void record(const char *options, const char *scenario) {
    record_with("", options, format_text("cupti_scenario %s", scenario), 0);
}

#endif
