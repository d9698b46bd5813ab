/* The thread that makes CUPTI hand over its buffers. A plain flush withholds any buffer that has a
 * record of unfinished work. A forced one returns it, but that work's times are then lost for good,
 * so it is kept for the exit and for --hang-timeout. */
#include "recorder/cuda/capture.h"

#include "recorder/spool/sync.h"

#include <unistd.h>

#define FLUSH_INTERVAL (100 * MILLISECOND)
/* How long work that is still running at the exit may take to finish. */
#define EXIT_PATIENCE SECOND
/* How long CUPTI may take to hand over what it should have. */
#define DELIVERY_PATIENCE (500 * MILLISECOND)

static _Atomic int64_t latest_call_ns;
static int64_t rival_since_ns, suspected_since_ns, forced_at_ns;

void flusher_expect_record(int64_t began_ns) {
    if (tracing_was_on_since(began_ns)) {
        atomic_store(&latest_call_ns, began_ns);
    }
}

static buffer_survey flush(uint32_t flags) {
    int64_t began_ns = warplog_now();
    size_t dropped = 0;
    cupti.ActivityFlushAll(flags);
    cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped);
    report_problem("dropped GPU records", "CUPTI had no room for them", (int64_t)dropped);
    buffer_survey held = buffers_survey();
    waits_settle(held.oldest_lent_ns < began_ns ? held.oldest_lent_ns : began_ns);
    return held;
}

/* A tool can take CUPTI's buffers without subscribing, and nothing announces it. It shows as a call
 * that left no mark in a buffer of ours, or as a buffer that even a forced flush didn't bring back.
 */
static void watch_for_rival(buffer_survey held, int64_t call_ns, int64_t patience_ns) {
    bool is_suspect = call_ns > held.last_use_ns || (held.longest_idle_since_ns < forced_at_ns &&
                                                     held.last_exchange_ns < forced_at_ns);
    int64_t now = warplog_now();
    if (!is_suspect || suspected_since_ns == 0) {
        suspected_since_ns = is_suspect ? now : 0;
    }
    if (is_suspect && now - suspected_since_ns >= patience_ns) {
        rival_since_ns = now;
        report_problem(PROBLEM_RIVAL,
                       "another tool, such as torch.profiler, took CUPTI's records, so later GPU "
                       "work is missing",
                       1);
    }
}

/* A rival's records are not ours to flush. */
static bool has_rival(void) {
    return rival_since_ns != 0 && buffers_survey().last_use_ns < rival_since_ns;
}

static void force(void) {
    forced_at_ns = warplog_now();
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void flush_regularly(void) {
    int64_t call_ns = atomic_load(&latest_call_ns);
    int64_t timeout_ns = capture.settings.hang_timeout_ns;
    clock_take_pair();
    buffer_survey held = flush(0);
    if (!capture.has_cupti) { /* the flush met a fatal error */
        return;
    }
    buffers_stock();
    buffers_rescue();
    watch_for_rival(held, call_ns, DELIVERY_PATIENCE);
    if (timeout_ns > 0 && held.longest_idle_since_ns > forced_at_ns &&
        held.longest_idle_since_ns < warplog_now() - timeout_ns) {
        report_problem("stalled GPU work",
                       "it outlasted --hang-timeout, and lost its times so that the work before it "
                       "could be stored",
                       1);
        force();
    }
}

/* It doesn't synchronize, which would wait for ever on a hung kernel. */
static void flush_for_the_last_time(void) {
    int64_t call_ns = atomic_load(&latest_call_ns);
    int64_t began_ns = warplog_now();
    while (flush(0).oldest_lent_ns < began_ns && warplog_now() < began_ns + EXIT_PATIENCE) {
        sleep_ns(5 * MILLISECOND);
    }
    force();
    watch_for_rival(buffers_survey(), call_ns, 0);
}

/* With no CUPTI to say that the driver is ready, it is asked. */
static bool meet_driver(void) {
    if ((capture.has_cupti && !capture.is_driver_ready) || !devices_describe()) {
        return false;
    }
    devices_relax_capture_mode();
    sync_ring(&capture.sampler.doorbell);
    return true;
}

void *run_flusher(void *unused) {
    helper_thread *self = &capture.flusher;
    self->id = (uint32_t)gettid();
    bool has_met_driver = false;
    int64_t due_ns = warplog_now() + FLUSH_INTERVAL;
    for (uint32_t rings = 0; !self->must_stop;) {
        helper_sleep(self, rings, due_ns);
        rings = self->doorbell;
        has_met_driver = has_met_driver || meet_driver();
        bool is_due = warplog_now() >= due_ns;
        due_ns = is_due ? warplog_now() + FLUSH_INTERVAL : due_ns;
        if (capture.has_cupti && has_met_driver && !has_rival()) {
            tracing_follow_window();
            if (is_due) {
                flush_regularly();
            }
        }
    }
    if (!has_met_driver) {
        meet_driver();
    }
    if (capture.has_cupti && !has_rival()) {
        flush_for_the_last_time();
    }
    waits_settle(INT64_MAX);
    return unused;
}
