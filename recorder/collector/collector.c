/* The collector's loop: drain, commit, sleep, and at last finish. */
#include "recorder/collector/state.h"

#include "base/file_lock.h"
#include "recorder/collector/writer_link.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define COMMIT_INTERVAL SECOND
#define LIFE_CHECK_INTERVAL (200 * MILLISECOND)
/* Spinning would steal the cache lines that the program is writing. Threads ring as blocks fill. */
#define SHORTEST_NAP (2 * MILLISECOND)
#define LONGEST_NAP (100 * MILLISECOND)
enum {
    SPENT_BLOCKS_PER_COMMIT = 128
};

collector *collector_new(failure *error) {
    collector *running = calloc(1, sizeof *running);
    if (running == NULL) {
        (void)fail_memory(error);
        return NULL;
    }
    running->control_file = running->opener = -1;
    running->committed_at = monotonic_ns();
    return running;
}

bool collector_take_spool(collector *running, failure *error) {
    running->control = spool_map_control(running->folder, &running->control_file);
    if (running->control == NULL || !file_lock(running->control_file, LOCK_COLLECTOR, F_WRLCK)) {
        return fail_errno(error, errno, "cannot take the spool %s", running->folder);
    }
    running->clock = running->control->clock;
    running->block_limit = running->control->block_limit;
    running->is_supervised = running->control->adopts_opens != 0;
    running->has_window = capture_has_window(&running->control->capture.settings);
    return true;
}

const char *collector_spool(const collector *running) {
    return running->folder;
}

const char *collector_trace_path(const collector *running) {
    return running->trace_path;
}

store *collector_store(collector *running) {
    return running->trace;
}

void collector_wake(collector *running) {
    sync_ring(&running->control->doorbell);
}

static bool is_healthy(const collector *running, failure *error) {
    return store_check(running->trace, error) && (!running->is_out_of_memory || fail_memory(error));
}

bool collector_commit(collector *running, failure *error) {
    if (running->has_changes) {
        limit_open_ranges(running);
        snapshot_save(running);
        store_open_ranges(running);
        if (!is_healthy(running, error) || !store_commit(running->trace, error)) {
            return false;
        }
    }
    running->has_changes = false;
    running->committed_at = monotonic_ns();
    sources_release(running);
    return is_healthy(running, error);
}

bool collector_commit_if_due(collector *running, failure *error) {
    bool is_due = running->spent_blocks >= SPENT_BLOCKS_PER_COMMIT ||
                  running->spent_blocks >= running->block_limit / 2 ||
                  monotonic_ns() - running->committed_at >= COMMIT_INTERVAL;
    return is_due ? collector_commit(running, error) : is_healthy(running, error);
}

/* A process that was killed left no time, and gets the one at which it was found dead. A recovery
 * may come too late for that to mean anything. */
static void end_process(collector *running, source *process) {
    abandon_process(running, process);
    const spool_header *header = process->header;
    uint64_t ticks = header ? atomic_load(&header->exit_ticks) : 0;
    if (ticks == 0 && header != NULL && process->is_dead && !running->is_recovering &&
        !atomic_load(&header->has_left)) {
        ticks = read_ticks(running->clock.is_counter);
    }
    if (ticks != 0) {
        store_end_process(running->trace, process->process, ticks_to_ns(&running->clock, ticks));
        running->has_changes = true;
    }
}

/* After the drain, whose commits must not remove sources from under it. */
static bool end_dead_sources(collector *running) {
    bool any = false;
    for (size_t i = 0; i < running->sources.count; i++) {
        source *process = running->sources.items[i];
        if (process->is_dead && !process->has_ended) {
            end_process(running, process);
            process->has_ended = any = true;
        }
    }
    return any;
}

static bool drain_sources(collector *running, bool check_lives, failure *error) {
    for (size_t i = 0; i < running->sources.count; i++) {
        source *process = running->sources.items[i];
        /* Asked first: whatever a dead process wrote is then certain to be read. */
        process->is_dead = process->is_dead || (check_lives && !source_is_alive(process));
        if (process->header != NULL && !source_drain(running, process, error)) {
            return false;
        }
    }
    return true;
}

bool collector_drain(collector *running, bool check_lives, failure *error) {
    uint32_t ready = atomic_load(&running->control->spools_ready);
    /* Each source holds two descriptors, so the dead make room before more are let in. */
    for (bool has_more = ready != running->spools_ready; has_more;) {
        if (!sources_discover(running, &has_more, error) ||
            (has_more && !drain_sources(running, true, error)) ||
            (has_more && end_dead_sources(running) && !collector_commit(running, error))) {
            return false;
        }
    }
    running->spools_ready = ready;
    return drain_sources(running, check_lives, error);
}

static bool give_up(collector *running, const failure *error) {
    atomic_store(&running->control->collector_error, error->code ? error->code : EIO);
    return false;
}

bool collector_step(collector *running, failure *error) {
    spool_control *control = running->control;
    uint32_t rings = atomic_load(&control->doorbell);
    uint32_t requested = atomic_load(&control->flushes_requested);
    bool is_flushing = requested != atomic_load(&control->flushes_done);
    /* The last to leave asks for a flush, and is answered by a finished trace. */
    if (!running->is_supervised && collector_close_if_deserted(running)) {
        return true;
    }
    /* A new process often takes the place of one that was killed. */
    bool check_lives = monotonic_ns() - running->checked_lives_at >= LIFE_CHECK_INTERVAL ||
                       atomic_load(&control->spools_ready) != running->spools_ready;
    if (check_lives) {
        running->checked_lives_at = monotonic_ns();
    }
    if (!collector_drain(running, check_lives, error)) {
        return give_up(running, error);
    }
    bool must_commit = end_dead_sources(running) || is_flushing;
    if (!(must_commit ? collector_commit : collector_commit_if_due)(running, error)) {
        return give_up(running, error);
    }
    spool_acknowledge_flushes(control, requested);
    int64_t nap_ns = running->nap_ns * 2 + SHORTEST_NAP;
    running->nap_ns = nap_ns < LONGEST_NAP ? nap_ns : LONGEST_NAP;
    sync_sleep(&control->doorbell, rings, running->nap_ns);
    return true;
}

bool collector_close_if_deserted(collector *running) {
    /* During an exec the opener holds no lock, but its new program may be about to join. */
    struct pollfd ended = {.fd = running->opener, .events = POLLIN};
    bool may_return = running->opener >= 0 && !atomic_load(&running->control->opener_closed) &&
                      poll(&ended, 1, 0) == 0;
    return !may_return && file_lock(running->control_file, LOCK_MEMBERS, F_WRLCK);
}

static void report_losses(collector *running, int64_t end_ns) {
    const spool_control *control = running->control;
    uint64_t dropped = atomic_load(&control->dropped_without_spool);
    if (dropped > 0) {
        store_problem(running->trace, "dropped events", CELL_NULL,
                      "a process could not make its spool files", (int64_t)dropped);
    }
    int64_t missing = (int64_t)running->spools_ready - running->sources_found;
    if (missing > 0) {
        store_problem(running->trace, "lost processes", CELL_NULL,
                      "their spool files were removed before they were read", missing);
    }
    if (running->has_window && !capture_has_opened(&control->capture, end_ns)) {
        store_problem(running->trace, "capture window never opened", CELL_NULL,
                      "the program ended before the delay, or never entered the capture range", 1);
    }
    if (!running->is_supervised && !atomic_load(&control->opener_closed)) {
        store_problem(running->trace, "unclean end", CELL_NULL,
                      "the program ended without closing the recording", 1);
    }
}

bool collector_finish(collector *running, failure *error) {
    atomic_store(&running->control->closed, 1);
    if (!collector_drain(running, true, error)) {
        return give_up(running, error);
    }
    for (size_t i = 0; i < running->sources.count; i++) {
        end_process(running, running->sources.items[i]);
    }
    abandon_spans(running);
    int64_t end_ns = running->is_recovering
                         ? running->latest_ns
                         : ticks_to_ns(&running->clock, read_ticks(running->clock.is_counter));
    report_losses(running, end_ns);
    store_set_meta_integer(running->trace, "end_ns", end_ns);
    if (running->before_finish != NULL && !spool_is_replaced(running->folder, running->control) &&
        !running->before_finish(running->trace, running->folder, error)) {
        return give_up(running, error);
    }
    static const char *const recovery_keys[] = {"spool", "host", "boot_id"};
    for (size_t i = 0; i < COUNT_OF(recovery_keys); i++) {
        store_set_meta(running->trace, recovery_keys[i], NULL);
    }
    if (!is_healthy(running, error) || !store_finish(running->trace, error)) {
        return give_up(running, error);
    }
    store_close(running->trace);
    running->trace = NULL;
    if (!spool_is_replaced(running->folder, running->control)) {
        writer_link_remove(running->trace_path);
        spool_folder_remove(running->folder);
    }
    atomic_store(&running->control->finished, 1);
    /* Members that were cut off must not wait for room. */
    atomic_store(&running->control->collector_error, EPIPE);
    spool_acknowledge_flushes(running->control, atomic_load(&running->control->flushes_requested));
    return true;
}

void collector_free(collector *running) {
    if (running == NULL) {
        return;
    }
    store_close(running->trace);
    sources_free(running);
    symbolizer_free(&running->symbols);
    array_free(&running->spans);
    map_free(&running->span_places);
    spool_unmap_control(running->control);
    if (running->opener >= 0) {
        close(running->opener);
    }
    if (running->control_file >= 0) {
        close(running->control_file);
    }
    free(running);
}
