/* Begins a recording: the trace and its spool appear together, or not at all. */
#include "recorder/collector/state.h"

#include "base/file_lock.h"
#include "base/path.h"
#include "recorder/collector/machine.h"
#include "recorder/collector/recovery.h"
#include "recorder/collector/writer_link.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOCK_NAP (10 * MILLISECOND)
#define LOCK_PATIENCE (10 * SECOND)

void collector_prepare_process(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    signal(SIGXFSZ, SIG_IGN);
}

static void describe(collector *running, const collector_options *options, const machine *local,
                     const clock_reading *origin) {
    store *trace = running->trace;
    store_set_meta(trace, "source", "recorded");
    store_set_meta(trace, "command", store_name_text(trace, store_name(trace, options->program)));
    store_set_meta_integer(trace, "origin_unix_ns", origin->unix_ns);
    store_set_meta_integer(trace, "recording_id", running->control->recording_id);
    store_set_meta(trace, "spool", running->folder);
    store_set_meta(trace, "host", local->host);
    store_set_meta(trace, "boot_id", local->boot_id);
}

/* On a network file system a reader holds up commits. To give up while the program runs would cost
 * all the rest of its events, so the patience counts from its end. */
static int wait_for_lock(void *context, int tries) {
    collector *running = context;
    if (tries == 0 || (!atomic_load(&running->control->closed) &&
                       file_is_locked_by_another(running->control_file, LOCK_MEMBERS))) {
        running->lock_deadline = monotonic_ns() + LOCK_PATIENCE;
    }
    sleep_ns(LOCK_NAP);
    return monotonic_ns() < running->lock_deadline;
}

static bool start_at(collector *running, const char *path, const collector_options *options,
                     failure *error) {
    machine local = this_machine();
    clock_reading origin = calibration_begin(local.clock_source);
    char here[PATH_MAX] = "";
    if (path[0] != '/' && getcwd(here, sizeof here) == NULL) {
        return fail_errno(error, errno, "cannot write %s", path);
    }
    if (!spool_folder_check(options, error) ||
        (options->overwrite && !writer_link_check(path, error))) {
        return false;
    }
    running->trace = store_create(path, options->overwrite, error);
    if (running->trace == NULL ||
        !path_format(running->trace_path, error, "%s%s%s", here, here[0] ? "/" : "", path)) {
        return false;
    }
    if (options->packed) {
        store_use_packed_layout(running->trace);
    }
    running->clock = calibration_end(&origin);
    if (options->overwrite) {
        recovery_discard_spool(running->trace_path);
    }
    if (!spool_folder_create(running, options, error) || !collector_take_spool(running, error)) {
        return false;
    }
    running->before_finish = options->before_finish;
    if (!options->is_supervised) {
        running->opener = (int)syscall(SYS_pidfd_open, options->pid, 0);
    }
    describe(running, options, &local, &origin);
    bool has_locks = store_has_locks(running->trace);
    if (!store_go_live(running->trace, error)) {
        return false;
    }
    store_on_busy(running->trace, wait_for_lock, running);
    return has_locks || writer_link_make(running->trace_path, running->folder, error);
}

collector *collector_start(const collector_options *options, failure *error) {
    /* Another recording can take the name that %n chose. Then the pattern gives a new one. */
    char path[PATH_MAX];
    char taken[PATH_MAX] = "";
    while (path_expand(options->path, options->pid, path, error) && strcmp(path, taken) != 0) {
        collector *running = collector_new(error);
        if (running == NULL || start_at(running, path, options, error)) {
            return running;
        }
        if (running->folder[0] != '\0') {
            spool_folder_remove(running->folder);
        }
        collector_free(running);
        if (error->code != EEXIST && error->code != EBUSY) {
            break;
        }
        memcpy(taken, path, sizeof taken);
    }
    return NULL;
}
