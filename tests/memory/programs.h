#ifndef WARPLOG_TESTS_MEMORY_PROGRAMS_H
#define WARPLOG_TESTS_MEMORY_PROGRAMS_H

#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Records the arena sample into t.db, and returns its own bookkeeping. */
static inline const char *record_sample(const char *arguments, int status) {
    need_program("warplog-sample-arena");
    command_result result =
        run_command("warplog record --force -o t.db -- warplog-sample-arena %s", arguments);
    assert_int_equal(result.status, status);
    return result.out;
}

static inline double booked(const char *books, const char *name) {
    const char *line = strstr(books, format_text("%s ", name));
    return line ? strtod(line + strlen(name), NULL) : (double)NAN;
}

#endif
