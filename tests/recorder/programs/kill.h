/* What the program in kill.c and the test that kills it share, through the file "tally". */
#ifndef WARPLOG_TESTS_RECORDER_PROGRAMS_KILL_H
#define WARPLOG_TESTS_RECORDER_PROGRAMS_KILL_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    MOST_ROUNDS = 4000
};

typedef struct {
    /* Calls that have returned: one that begins "whole", then rounds of begin, alloc and end. */
    _Atomic int64_t returned[WORKERS];
    _Atomic pid_t pids[2];
    atomic_bool should_stop;
    bool flushes;
} tally;

static inline tally *tally_map(void) {
    int file = open("tally", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *mapping = ftruncate(file, sizeof(tally)) == 0
                        ? mmap(NULL, sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                        : MAP_FAILED;
    close(file);
    return mapping == MAP_FAILED ? NULL : mapping;
}

#endif
