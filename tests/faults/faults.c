/* A program's own definition of a function comes before the C library's, for shared libraries too.
 * This file is built without sanitizers, since they allocate before they are ready. */
#include "tests/faults/faults.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPLACEMENT __attribute__((visibility("default")))
#define IF_PRESENT __attribute__((weak, visibility("default")))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
IF_PRESENT void *__interceptor_malloc(size_t size);
IF_PRESENT void *__interceptor_calloc(size_t count, size_t size);
IF_PRESENT void *__interceptor_realloc(void *block, size_t size);

typedef enum {
    FAULT_NONE,
    FAULT_ALLOCATION, /* malloc, calloc and realloc fail with ENOMEM */
    FAULT_WRITE       /* write and pwrite to a regular file fail with ENOSPC; stdio is not seen */
} fault_kind;

static fault_kind armed_kind;
static bool is_lasting;
static atomic_long remaining;

__attribute__((constructor)) static void arm_from_environment(void) {
    const char *setting = getenv("WARPLOG_TEST_FAULT");
    const char *colon = setting ? strchr(setting, ':') : NULL;
    if (colon != NULL) {
        remaining = strtol(colon + 1, NULL, 10);
        is_lasting = strchr(colon, '+') != NULL;
        armed_kind = setting[0] == 'w' ? FAULT_WRITE : FAULT_ALLOCATION;
    }
}

/* A sanitizer's own work at exit must not fail. */
__attribute__((destructor)) static void disarm(void) {
    armed_kind = FAULT_NONE;
}

static bool fails(fault_kind kind) {
    if (kind != armed_kind) {
        return false;
    }
    long left = --remaining;
    if (left > 0 || (left < 0 && !is_lasting)) {
        return false;
    }
    if (left == 0) {
        syscall(SYS_write, STDERR_FILENO, FAULT_NOTICE, strlen(FAULT_NOTICE));
    }
    errno = kind == FAULT_WRITE ? ENOSPC : ENOMEM;
    return true;
}

static bool write_fails(int descriptor) {
    struct stat file;
    return armed_kind == FAULT_WRITE && descriptor > STDERR_FILENO &&
           fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && fails(FAULT_WRITE);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
REPLACEMENT void *malloc(size_t size) {
    return fails(FAULT_ALLOCATION)
               ? NULL
               : (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

REPLACEMENT void *calloc(size_t count, size_t size) {
    return fails(FAULT_ALLOCATION)
               ? NULL
               : (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size);
}

REPLACEMENT void *realloc(void *block, size_t size) {
    return size > 0 && fails(FAULT_ALLOCATION)
               ? NULL
               : (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(block, size);
}

REPLACEMENT ssize_t write(int descriptor, const void *bytes, size_t length) {
    return write_fails(descriptor) ? -1 : syscall(SYS_write, descriptor, bytes, length);
}

REPLACEMENT ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset) {
    return write_fails(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

REPLACEMENT ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset) {
    return pwrite(descriptor, bytes, length, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
