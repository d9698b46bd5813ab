/* Runs one function on several threads. */
#ifndef WARPLOG_BASE_PARALLEL_H
#define WARPLOG_BASE_PARALLEL_H

enum {
    PARALLEL_LIMIT = 64
};

/* Calls `work` once for each number below `count`, and returns when all are done. Number 0 runs on
 * the caller's thread, and so does any for which no thread can be started. */
void run_in_parallel(int count, void (*work)(void *context, int number), void *context);

#endif
