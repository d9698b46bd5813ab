/* Runs a warplog command again and again, failing its first allocation, then its second, and so on,
 * and then each write. It must end with status 0, or with status 2 and a message. */
#ifndef WARPLOG_TESTS_FAULTS_EVERY_FAULT_H
#define WARPLOG_TESTS_FAULTS_EVERY_FAULT_H

#include "tests/recorder/recordings.h"

/* `before` is a shell command for each round, and `check` looks at what the round left. The faults
 * run to many thousands, so only a spread of them is tried unless WARPLOG_EVERY_FAULT is set:
 * to 1 for all, or to K/N for the Kth of N shares. */
void try_every_fault(const char *before, const char *arguments, void (*check)(command_result));

#endif
