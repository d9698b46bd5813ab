/* Joining and leaving a recording. */
#include "recorder/library/library.h"

#include "base/file_lock.h"
#include "base/path.h"
#include "recorder/library/capture_range.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

recording_state recording;

/* A second mapping of `control` that only holds the shared lock of membership. A child inherits it,
 * so the collector waits for one that has recorded nothing yet. */
static spool_control *membership;
static bool is_opener;
static uint32_t generations;
/* Carried into the next recording, so that a handle from this one never matches there. */
static uint32_t last_run;
static uint64_t last_span;

static int join(const char *folder) {
    int file = -1;
    spool_control *member = spool_map_control(folder, &file);
    if (member == NULL) {
        return -errno;
    }
    bool admitted = file_lock(file, LOCK_MEMBERS, F_RDLCK) && !atomic_load(&member->closed);
    close(file);
    spool_control *control = admitted ? spool_map_control(folder, NULL) : NULL;
    if (control == NULL) {
        spool_unmap_control(member);
        return -EPIPE;
    }
    membership = member;
    snprintf(own_spool.folder, sizeof own_spool.folder, "%s", folder);
    atomic_fetch_add(&control->last_run, last_run);
    atomic_fetch_add(&control->last_span, last_span);
    atomic_store(&recording.control, control);
    atomic_store(&recording.ticks_are_cycles, control->clock.is_counter != 0);
    if (control->capture.settings.captures_stacks) {
        stacks_start();
    }
    const char *range = control->capture.settings.range;
    atomic_store(&recording.watched_range, *range ? warplog_intern(range) : 0);
    atomic_store(&recording.generation, ++generations);
    return 0;
}

static int leave(void) {
    spool_control *control = current_control();
    atomic_store(&recording.generation, 0);
    last_run = atomic_load(&control->last_run);
    last_span = atomic_load(&control->last_span);
    if (is_opener) {
        atomic_store(&control->opener_closed, 1);
    }
    is_opener = false;
    environment_set(SPOOL_VARIABLE, NULL);
    if (own_spool.header != NULL) {
        atomic_store(&own_spool.header->has_left, 1);
    }
    process_spool_leave();
    spool_unmap_control(membership);
    membership = NULL;
    int result = spool_flush(own_spool.folder, control);
    mapping_retire(control, sizeof *control);
    return result;
}

/* A collector inherits LD_PRELOAD. If that made it record, each would start another. */
static bool is_collector(void) {
    return strcmp(program_invocation_short_name, basename(COLLECTOR_FROM_LIBRARY)) == 0;
}

static int open_with_lock(const char *path, const warplog_options *options) {
    static const warplog_options defaults = {.size = sizeof defaults};
    if (is_opener) {
        return -EALREADY;
    }
    if (is_collector()) {
        return 0; /* an error might make the preloaded library end the process */
    }
    if (is_recording() && current_control()->adopts_opens) {
        return 0;
    }
    if (path == NULL || (options != NULL && options->size < sizeof *options)) {
        return -EINVAL;
    }
    if (is_recording() && path_is_same_file(path, current_control()->trace_path)) {
        return 0;
    }
    char folder[PATH_MAX];
    int holder = -1;
    int result = launch_collector(path, options ? options : &defaults, folder, &holder);
    if (result != 0) {
        return result;
    }
    if (is_recording()) {
        leave(); /* a descendant that wants a trace of its own */
    }
    result = join(folder);
    launch_release(holder);
    if (result == 0) {
        is_opener = true;
        environment_set(SPOOL_VARIABLE, folder);
        if (getenv("NVTX_INJECTION64_PATH") == NULL) {
            environment_set("NVTX_INJECTION64_PATH", library_path());
        }
    }
    return result;
}

int warplog_open(const char *path, const warplog_options *options) {
    library_lock();
    int result = open_with_lock(path, options);
    library_unlock();
    return result;
}

bool warplog_is_recording(void) {
    return is_recording();
}

/* Waits without the lock, so that other threads go on recording. */
int warplog_flush(void) {
    int saved_errno = errno;
    char folder[PATH_MAX];
    library_lock();
    bool has_spool = is_recording() && !spool_is_replaced(own_spool.folder, current_control());
    spool_control *control = has_spool ? spool_map_control(own_spool.folder, NULL) : NULL;
    /* Where the spool can't be opened again, the lock keeps the first mapping valid. */
    int result =
        control == NULL && is_recording() ? spool_flush(own_spool.folder, current_control()) : 0;
    memcpy(folder, own_spool.folder, sizeof folder);
    library_unlock();
    if (control != NULL) {
        result = spool_flush(folder, control);
        spool_unmap_control(control);
    }
    errno = saved_errno;
    return result;
}

int warplog_close(void) {
    library_lock();
    bool leaves = is_recording() && !current_control()->adopts_opens;
    int result = leaves ? leave() : 0;
    library_unlock();
    return leaves ? result : warplog_flush();
}

static void after_fork_in_child(void) {
    lock_after_fork_in_child();
    library_lock();
    is_opener = false;
    capture_range_forget();
    process_spool_leave();
    if (is_recording()) {
        atomic_store(&recording.generation, ++generations);
    }
    library_unlock();
}

__attribute__((constructor)) static void join_inherited_recording(void) {
    library_lock();
    pthread_atfork(lock_before_fork, lock_after_fork_in_parent, after_fork_in_child);
    library_path(); /* now, before the program can change its folder */
    const char *folder = secure_getenv(SPOOL_VARIABLE);
    if (folder != NULL && !is_recording() && !is_collector()) {
        join(folder);
    }
    library_unlock();
}

/* This runs after the program's atexit handlers. Any process but the opener just records until it
 * is gone: its events are safe in the spool. */
__attribute__((destructor)) static void close_at_exit(void) {
    library_lock();
    if (own_spool.header != NULL) {
        atomic_store(&own_spool.header->exit_ticks, now_ticks());
    }
    if (is_opener) {
        leave();
    }
    library_unlock();
}
