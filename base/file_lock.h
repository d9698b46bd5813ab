/* Locks on one byte of a file, as proof that their holder is alive. A lock belongs to the open
 * file: it lasts while any descriptor or mapping of it does, across fork but not exec. */
#ifndef WARPLOG_BASE_FILE_LOCK_H
#define WARPLOG_BASE_FILE_LOCK_H

#include <fcntl.h>
#include <stdbool.h>

/* `type` is F_RDLCK, F_WRLCK or F_UNLCK. Never waits; errno is EAGAIN if another holds it. */
static inline bool file_lock(int descriptor, off_t byte, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0;
}

static inline bool file_is_locked_by_another(int descriptor, off_t byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

#endif
