/* What a thread does when its block is full: take another, wait for one, or drop the event. */
#include "recorder/library/library.h"

#include "recorder/spool/sync.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define STALL_LIMIT (2 * SECOND)
enum {
    NO_BLOCK = -1,
    DROPS_BETWEEN_TRIES = 4096,
    BLOCKS_BETWEEN_RINGS = 16
};

_Thread_local thread_state this_thread __attribute__((tls_model("initial-exec")));

/* While dropping: the header's `releases` when it began, plus one. */
static _Atomic uint64_t dropping_since;
static _Atomic uint32_t waits;
static uint32_t blocks_touched;

void blocks_forget(void) {
    atomic_store(&dropping_since, 0);
    blocks_touched = 0;
}

static spool_block *block_at(uint32_t index) {
    return spool_block_at(own_spool.header, own_spool.block_limit, index);
}

static bool is_free(uint32_t index) {
    return atomic_load_explicit(&own_spool.header->tickets[index], memory_order_acquire) == 0;
}

/* The lowest, so that a collector that keeps up leaves the program a few warm blocks. */
static int64_t find_free_block(void) {
    uint32_t count = atomic_load(&own_spool.header->block_count);
    for (uint32_t index = 0; index < count; index++) {
        if (is_free(index)) {
            return index;
        }
    }
    return NO_BLOCK;
}

/* A thread-exit hook would need malloc, and would miss events from later hooks. Returns whether any
 * block is sealed, and so will come back. */
static bool seal_blocks_of_dead_threads(void) {
    bool any_sealed = false;
    uint32_t count = atomic_load(&own_spool.header->block_count);
    for (uint32_t index = 0; index < count; index++) {
        spool_block *block = block_at(index);
        if (is_free(index) || atomic_load(&block->sealed)) {
            any_sealed = true;
        } else if (syscall(SYS_tgkill, getpid(), block->thread, 0) != 0 && errno == ESRCH) {
            (void)atomic_load(&block->used); /* orders its last writes before the next owner's */
            atomic_store(&block->sealed, 1);
            any_sealed = true;
        }
    }
    return any_sealed;
}

static int64_t wait_for_block(spool_control *control) {
    spool_header *header = own_spool.header;
    int64_t stalled_ns = 0;
    int64_t index = NO_BLOCK;
    /* Blocks come back only with a commit. One that brings none shows that the collector can't see
     * this process, however busy the others keep it. */
    uint32_t request = spool_request_flush(control);
    while (stalled_ns < STALL_LIMIT && atomic_load(&control->collector_error) == 0) {
        uint32_t releases = atomic_load(&header->releases);
        bool has_committed = flush_is_done(atomic_load(&control->flushes_done), request);
        index = find_free_block();
        if (index != NO_BLOCK || has_committed) {
            break;
        }
        stalled_ns = spool_nap(control, &header->releases, releases, stalled_ns);
    }
    atomic_fetch_add(&waits, 1);
    return index;
}

static bool is_dropping(const spool_header *header) {
    return atomic_load(&dropping_since) == (uint64_t)atomic_load(&header->releases) + 1;
}

static int64_t obtain_block(spool_control *control) {
    spool_header *header = own_spool.header;
    uint32_t releases = atomic_load(&header->releases);
    int64_t index = find_free_block();
    if (index == NO_BLOCK) {
        bool any_sealed = seal_blocks_of_dead_threads();
        if (process_spool_grow()) {
            index = find_free_block();
        } else if (any_sealed && !control->drop_when_full && !is_dropping(header)) {
            index = wait_for_block(control);
        }
    }
    if (index == NO_BLOCK && !is_dropping(header)) {
        sync_ring(&control->doorbell);
    }
    atomic_store(&dropping_since, index == NO_BLOCK ? (uint64_t)releases + 1 : 0);
    return index;
}

static void start_block(uint32_t index, spool_control *control) {
    spool_header *header = own_spool.header;
    spool_block *block = block_at(index);
    if (index >= blocks_touched) {
        /* One call in place of a fault per page. An older kernel refuses, and they fault. */
        madvise(block, sizeof *block, MADV_POPULATE_WRITE);
        blocks_touched = index + 1;
    }
    block->thread = gettid();
    block->words[0] = record_head(RECORD_RESTART, 0, 0, 1);
    atomic_store(&block->used, this_thread.is_in_step ? 0 : 1);
    atomic_store(&block->sealed, 0);
    uint64_t ticket = atomic_load(&header->last_ticket) + 1;
    atomic_store(&header->tickets[index], ticket);
    atomic_store(&header->last_ticket, ticket);
    if (ticket % BLOCKS_BETWEEN_RINGS == 0) {
        sync_ring(&control->doorbell);
    }
    this_thread.block = block;
    this_thread.generation = current_generation();
    this_thread.is_in_step = true;
}

static spool_block *claim_with_lock(size_t words) {
    if (!is_recording()) {
        return NULL;
    }
    spool_control *control = current_control();
    if (!process_spool_ensure()) {
        atomic_fetch_add(&control->dropped_without_spool, 1);
        return NULL;
    }
    if (this_thread.generation != current_generation()) {
        this_thread.is_in_step = false;
    } else if (atomic_load(&this_thread.block->used) + words <= SPOOL_BLOCK_WORDS) {
        return this_thread.block; /* taken while the spool was being made */
    } else {
        atomic_store(&this_thread.block->sealed, 1);
    }
    this_thread.generation = 0;
    this_thread.block = NULL;
    int64_t index = obtain_block(control);
    if (index == NO_BLOCK) {
        atomic_fetch_add(&own_spool.header->dropped, 1);
        return NULL;
    }
    start_block((uint32_t)index, control);
    return this_thread.block;
}

/* While the spool stays full, nearly every drop skips the lock and the search. */
static bool drop_quickly(void) {
    spool_header *header = own_spool.header;
    if (header == NULL || this_thread.block != NULL || !is_dropping(header) ||
        atomic_load(&header->dropped) % DROPS_BETWEEN_TRIES == 0) {
        return false;
    }
    atomic_fetch_add(&header->dropped, 1);
    return true;
}

spool_block *claim_room(size_t words) {
    if (drop_quickly()) {
        return NULL;
    }
    uint64_t before = now_ticks();
    uint32_t waits_before = atomic_load(&waits);
    library_lock();
    spool_block *block = claim_with_lock(words);
    record_slot slot;
    /* Waiting for the lock while another thread waits for room counts too. */
    if (block != NULL && waits_before != atomic_load(&waits) &&
        record_begin(&slot, RECORD_WAIT, 0, 0, 3)) {
        slot.words[1] = before;
        slot.words[2] = now_ticks();
        record_publish(slot);
        block = slot.block;
    }
    library_unlock();
    return block;
}
