/* Preloaded, it makes a folder called "network" look like NFS, one called "network-no-locks" refuse
 * locks too, and one called "full" have no room for the spool to grow. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPLACEMENT __attribute__((visibility("default")))

static bool is_in(const char *folder, const char *path) {
    char absolute[PATH_MAX];
    return realpath(path, absolute) != NULL && strstr(absolute, folder) != NULL;
}

static bool is_open_in(const char *folder, int descriptor) {
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return is_in(folder, link);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
REPLACEMENT int statfs(const char *path, struct statfs *system) {
    int result = (int)syscall(SYS_statfs, path, system);
    if (result == 0 && is_in("/work/network", path)) {
        system->f_type = 0x6969;
    }
    return result;
}

REPLACEMENT int fcntl64(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    bool is_lock = command == F_GETLK || command == F_SETLK || command == F_OFD_GETLK ||
                   command == F_OFD_SETLK;
    if (is_lock && is_open_in("/work/network-no-locks", descriptor)) {
        errno = ENOLCK;
        return -1;
    }
    return (int)syscall(SYS_fcntl, descriptor, command, argument);
}

REPLACEMENT int fcntl(int descriptor, int command, ...) __attribute__((alias("fcntl64")));

REPLACEMENT int posix_fallocate(int descriptor, off_t offset, off_t length) {
    if (offset > 0 && is_open_in("/work/full", descriptor)) {
        return ENOSPC;
    }
    return syscall(SYS_fallocate, descriptor, 0, offset, length) == 0 ? 0 : errno;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
