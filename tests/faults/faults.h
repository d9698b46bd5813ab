/* Makes the Nth allocation or the Nth write of this process fail, in any library and on any thread.
 * Link `warplog_test_faults`; it works under AddressSanitizer too, which then finds the leaks.
 *
 *     for (long nth = 1;; nth++) {
 *         fault_arm(FAULT_ALLOCATION, nth, false);
 *         bool done = work(&error);
 *         if (!fault_disarm()) {
 *             break; // the work took fewer than that
 *         }
 *         ...either `done` with the right result, or a clear error and nothing left behind...
 *     }
 *
 * A program that links it is also armed by WARPLOG_TEST_FAULT=allocation:N or write:N, with a "+"
 * after N for a lasting fault. It then prints FAULT_NOTICE to stderr when the fault happens.
 */
#ifndef WARPLOG_TESTS_FAULTS_FAULTS_H
#define WARPLOG_TESTS_FAULTS_FAULTS_H

#include <stdbool.h>

#define FAULT_NOTICE "(injected fault)\n"

typedef enum {
    FAULT_ALLOCATION, /* malloc, calloc and realloc fail with ENOMEM */
    FAULT_WRITE       /* write and pwrite to a regular file fail with ENOSPC; stdio is not seen */
} fault_kind;

/* `nth` counts from 1. If `lasts`, every later one fails too. */
void fault_arm(fault_kind kind, long nth, bool lasts);
/* Returns whether anything was made to fail. */
bool fault_disarm(void);

#endif
