/* Makes the Nth allocation or the Nth write of this process fail, in any library and on any thread.
 * A program that links faults.c is armed by WARPLOG_TEST_FAULT=allocation:N or write:N, with a "+"
 * after N if every later one fails too. It prints FAULT_NOTICE to stderr when the fault happens.
 * This works under AddressSanitizer too, which then finds the leaks. */
#ifndef WARPLOG_TESTS_FAULTS_FAULTS_H
#define WARPLOG_TESTS_FAULTS_FAULTS_H

#define FAULT_NOTICE "(injected fault)\n"

#endif
