#include "tests/faults/every_fault.h"

#include "tests/faults/faults.h"

#include <stdlib.h>
#include <string.h>

/* A sparse series still has every early one, where each allocation is a different piece of code. */
static long next_nth(long nth, bool is_sparse) {
    return is_sparse ? nth + 1 + nth / 3 : nth + 1;
}

static void try_kind(const char *kind, bool is_sparse, const char *before, const char *arguments,
                     void (*check)(command_result)) {
    long nth = 1;
    for (;; nth = next_nth(nth, is_sparse)) {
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
}

void try_every_fault(const char *before, const char *arguments, void (*check)(command_result)) {
    bool is_sparse = getenv("WARPLOG_EVERY_FAULT") == NULL;
    try_kind("allocation", is_sparse, before, arguments, check);
    try_kind("write", is_sparse, before, arguments, check);
}
