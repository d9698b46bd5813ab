#include "recorder/spool/sync.h"

#include "base/file_lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Longer than a thread waits for room: a slow disk should not fail a flush. */
#define FLUSH_PATIENCE (10 * SECOND)
#define NAP (20 * MILLISECOND)
#define LONGEST_COUNTED_NAP (100 * MILLISECOND)

void sync_sleep(_Atomic uint32_t *word, uint32_t seen, int64_t timeout_ns) {
    struct timespec timeout = timespec_from_ns(timeout_ns);
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout, NULL, 0);
}

static void wake_all(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void sync_ring(_Atomic uint32_t *word) {
    atomic_fetch_add(word, 1);
    wake_all(word);
}

void spool_acknowledge_flushes(spool_control *control, uint32_t requested) {
    if (atomic_exchange(&control->flushes_done, requested) != requested) {
        wake_all(&control->flushes_done);
    }
}

int spool_open_file(const char *folder, uint32_t number, const char *name, int flags) {
    char path[PATH_MAX];
    int length = number ? snprintf(path, sizeof path, "%s/%u.%s", folder, number, name)
                        : snprintf(path, sizeof path, "%s/%s", folder, name);
    if (length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

spool_control *spool_map_control(const char *folder, int *descriptor) {
    int file = spool_open_file(folder, 0, "control", O_RDWR);
    if (file < 0) {
        return NULL;
    }
    struct stat status;
    spool_control *control = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size == sizeof *control) {
        control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    if (control == MAP_FAILED) {
        control = NULL;
    } else if (control->magic != SPOOL_MAGIC || control->block_limit < SPOOL_MIN_BLOCKS ||
               control->block_limit > SPOOL_MAX_BLOCKS || control->trace_path[PATH_MAX - 1] != 0) {
        spool_unmap_control(control);
        control = NULL;
    }
    if (control != NULL && descriptor != NULL) {
        *descriptor = file;
    } else {
        close(file);
        errno = EPROTO;
    }
    return control;
}

void spool_unmap_control(spool_control *control) {
    if (control != NULL) {
        munmap(control, sizeof *control);
    }
}

bool spool_collector_is_gone(const char *folder) {
    int file = spool_open_file(folder, 0, "control", O_RDONLY);
    if (file < 0) {
        return false; /* a collector outlives the deletion of its spool */
    }
    bool gone = !file_is_locked_by_another(file, LOCK_COLLECTOR);
    close(file);
    return gone;
}

bool spool_is_replaced(const char *folder, const spool_control *own) {
    int file = spool_open_file(folder, 0, "control", O_RDONLY);
    if (file < 0) {
        return false;
    }
    int64_t id = 0;
    bool replaced =
        pread(file, &id, sizeof id, offsetof(spool_control, recording_id)) == sizeof id &&
        id != own->recording_id;
    close(file);
    return replaced;
}

int64_t spool_nap(spool_control *control, _Atomic uint32_t *word, uint32_t seen,
                  int64_t stalled_ns) {
    uint32_t progress = atomic_load(&control->progress);
    int64_t before = monotonic_ns();
    sync_sleep(word, seen, NAP);
    int64_t slept = monotonic_ns() - before;
    /* A far longer nap means that the job was suspended, which is no fault of the collector's. */
    stalled_ns += slept < LONGEST_COUNTED_NAP ? slept : LONGEST_COUNTED_NAP;
    return progress == atomic_load(&control->progress) ? stalled_ns : 0;
}

uint32_t spool_request_flush(spool_control *control) {
    uint32_t request = atomic_fetch_add(&control->flushes_requested, 1) + 1;
    sync_ring(&control->doorbell);
    return request;
}

int spool_flush(const char *folder, spool_control *control) {
    uint32_t request = spool_request_flush(control);
    int64_t stalled_ns = 0;
    for (bool gone = false;;) {
        uint32_t done = atomic_load(&control->flushes_done);
        if (flush_is_done(done, request) || atomic_load(&control->finished)) {
            return 0;
        }
        int error = atomic_load(&control->collector_error);
        if (error != 0 || gone) {
            return error ? -error : -EPIPE;
        }
        if (stalled_ns >= FLUSH_PATIENCE) {
            return -ETIMEDOUT;
        }
        stalled_ns = spool_nap(control, &control->flushes_done, done, stalled_ns);
        gone = spool_collector_is_gone(folder);
    }
}
