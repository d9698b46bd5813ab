/* What the recorder's tests share. */
#ifndef WARPLOG_TESTS_RECORDER_RECORDINGS_H
#define WARPLOG_TESTS_RECORDER_RECORDINGS_H

#include "tests/support/support.h"

/* Starts a shell command that records into t.db, in the layout being tested. */
#define RECORD "warplog record -o t.db $PACKED "
/* In a step of `hazard_scenarios steps`, the recorder is the shell's grandparent. */
#define RECORDER "$(cut -d \" \" -f 4 /proc/$PPID/stat)"

/* Runs the tests once with rows, and once with PACKED=--packed in the environment. */
#define run_on_both_layouts(tests) run_layouts((tests), sizeof(tests) / sizeof((tests)[0]))
int run_layouts(const struct CMUnitTest *tests, size_t count);

/* Opens the trace as a user would, which recovers it, and checks that it is whole and alone. */
void assert_finished(const char *path);
/* The counter "count" has 0, 1, 2… up to `attempted` once each, but for those counted as dropped.
 * Returns how many were. */
long assert_accounted(const char *path, long attempted);

#endif
