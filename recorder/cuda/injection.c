/* Begins and ends the capture. The driver loads CUDA_INJECTION64_PATH while it initialises, so no
 * CUDA call may be made until that is over. */
#include "recorder/cuda/capture.h"

#include "base/signals.h"
#include "recorder/library/capture_range.h"
#include "recorder/library/library.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <stdlib.h>

/* A helper that is stuck inside the driver must not keep the program from forking or ending. */
#define PATIENCE (10 * SECOND)

cuda_capture capture = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .loading_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static _Thread_local bool holds_loading_lock;

void report_problem(const char *kind, const char *detail, int64_t count) {
    if (count > 0) {
        warplog_problem(warplog_intern(kind), warplog_intern(detail), count);
    }
}

void helper_sleep(helper_thread *self, uint32_t rings, int64_t until_ns) {
    int64_t now = warplog_now();
    int64_t deadline = capture_next_deadline(capture.shared, now);
    until_ns = deadline < until_ns ? deadline : until_ns;
    if (until_ns > now) {
        sync_sleep(&self->doorbell, rings, until_ns - now);
    }
}

void wake_helpers(void) {
    sync_ring(&capture.flusher.doorbell);
    sync_ring(&capture.sampler.doorbell);
}

static void start_helper(helper_thread *helper, void *(*run)(void *), const char *name) {
    helper->is_running = start_thread_without_signals(&helper->thread, run, NULL);
    if (helper->is_running) {
        pthread_setname_np(helper->thread, name);
    } else {
        report_problem(PROBLEM_NO_GPU_TRACE, "a thread could not be started", 1);
    }
}

static bool stop_helper(helper_thread *helper) {
    atomic_store(&helper->must_stop, true);
    sync_ring(&helper->doorbell);
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + PATIENCE);
    return helper->is_running && pthread_timedjoin_np(helper->thread, NULL, &deadline) == 0;
}

static void owe_records(bool owes) {
    library_lock();
    if (process_spool_ensure()) {
        atomic_store(&own_spool.header->owes_gpu_records, owes);
    }
    library_unlock();
}

/* In this order, since activity must be flushed before PM sampling is disabled. */
static void finish(void) {
    static atomic_flag has_finished = ATOMIC_FLAG_INIT;
    if (!capture.is_forked_child && !atomic_flag_test_and_set(&has_finished)) {
        atomic_store(&capture_range_listener, NULL);
        owe_records(!stop_helper(&capture.flusher) && capture.has_cupti);
        stop_helper(&capture.sampler);
    }
}

void finish_before_loaded_libraries(void) {
    atexit(finish);
}

static void before_fork(void) {
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + PATIENCE);
    holds_loading_lock =
        !capture.is_forked_child && pthread_mutex_timedlock(&capture.loading_lock, &deadline) == 0;
}

static void after_fork_in_parent(void) {
    if (holds_loading_lock) {
        pthread_mutex_unlock(&capture.loading_lock);
    }
}

static void after_fork_in_child(void) {
    capture.is_forked_child = true;
    atomic_store(&capture_range_listener, NULL);
    atomic_store(&recording.traces_cuda, false);
}

static void on_window_edge(void) {
    tracing_follow_window();
    wake_helpers();
}

static void start(void) {
    capture.shared = &current_control()->capture;
    capture.settings = capture.shared->settings;
    failure *error = &capture.no_cupti;
    if (!driver_load(error)) {
        report_problem(PROBLEM_NO_GPU_TRACE, error->message, 1);
        return;
    }
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    capture.has_cupti = cupti_load(on_callback, error);
    if (!capture.has_cupti || !tracing_start(error)) {
        capture.has_cupti = false;
        report_problem(error->code == EBUSY ? PROBLEM_RIVAL : PROBLEM_NO_GPU_TRACE, error->message,
                       1);
    }
    owe_records(capture.has_cupti);
    atomic_store(&capture_range_listener, on_window_edge);
    start_helper(&capture.flusher, run_flusher, "warplog-flush");
    start_helper(&capture.sampler, run_sampler, "warplog-sample");
    finish_before_loaded_libraries();
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    int saved_errno = errno;
    if (is_recording() && current_control()->capture.settings.traces_cuda &&
        !atomic_flag_test_and_set(&has_started)) {
        start();
    }
    errno = saved_errno;
    return 1; /* whatever happened, the program is to run */
}
