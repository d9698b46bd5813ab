#include "tests/faults/every_fault.h"

#include "tests/faults/faults.h"

#include <stdlib.h>
#include <string.h>

/* Faults `first`, `first + step` and so on. Step 0 is a sparse series, which still has every early
 * one, where each allocation is a different piece of code. */
typedef struct {
    long first, step;
} series;

static series chosen_series(void) {
    const char *share = getenv("WARPLOG_EVERY_FAULT");
    if (share == NULL) {
        return (series){1, 0};
    }
    char *end = NULL;
    long first = strtol(share, &end, 10);
    series chosen = {first, *end == '/' ? strtol(end + 1, NULL, 10) : 1};
    assert_in_range(chosen.first, 1, chosen.step);
    return chosen;
}

static void try_kind(const char *kind, const char *before, const char *arguments,
                     void (*check)(command_result)) {
    series faults = chosen_series();
    long nth = faults.first;
    for (;; nth += faults.step ? faults.step : 1 + nth / 3) {
        /* Odd ones last, as when memory or the disk stays full. */
        const char *fault = format_text("%s:%ld%s", kind, nth, nth % 2 ? "+" : "");
        command_result result = run_command("%s; WARPLOG_TEST_FAULT=%s warplog_with_faults %s",
                                            before, fault, arguments);
        if (result.status != 0 && (result.status != 2 || strstr(result.err, "warplog: ") == NULL)) {
            fail_msg("%s gave status %d:\n%s", fault, result.status, result.err);
        }
        check(result);
        if (strstr(result.err, FAULT_NOTICE) == NULL) {
            assert_int_equal(result.status, 0);
            break;
        }
    }
    assert_true(nth > 1);
    print_message("it never reached %s %ld\n", kind, nth);
}

void try_every_fault(const char *before, const char *arguments, void (*check)(command_result)) {
    try_kind("allocation", before, arguments, check);
    try_kind("write", before, arguments, check);
}
