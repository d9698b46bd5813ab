/* The spool: the files through which recorded processes hand events to the collector.
 *
 *     TRACE-spool/control    one spool_control, mapped by everyone
 *                 N.events   per process: a spool_header, then blocks of records
 *                 N.names    per process: definitions of names and arenas, only appended
 *                 PID.*torch*  what recorder/python/sitecustomize.py leaves
 *
 * A block has one owner at a time:
 *
 *     free ──claim──> filling ──seal──> sealed ──commit──> free
 *           a thread           that thread,     the collector, once the block's rows and the
 *                              or any other     position after them are in the trace
 *                              once it is dead
 *
 * Ordering. Each release store below is paired with an acquire load on the other side.
 *   - A thread writes a record, then stores `used`. What `used` covers never changes, and outlives
 *     any kill, since it is in the page cache.
 *   - A claim writes the block's head, then its ticket, then `last_ticket`. A thread seals a
 *     block before it claims the next, so reading the blocks up to `last_ticket` in ticket order
 *     gives each thread's records in order.
 *   - A definition is written, then `defined_bytes` is stored, and only then can a record use it.
 *
 * Liveness is told by locks, which the kernel drops however a process ends (recorder/spool/sync.h).
 */
#ifndef WARPLOG_RECORDER_SPOOL_LAYOUT_H
#define WARPLOG_RECORDER_SPOOL_LAYOUT_H

#include "recorder/spool/capture.h"
#include "recorder/spool/ticks.h"

#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>

/* The last byte is the version of this layout. */
#define SPOOL_MAGIC UINT64_C(0x574C53504F4F4C01)
/* Tells a process which spool to join. */
#define SPOOL_VARIABLE "WARPLOG_SPOOL"
/* Added to the name of a trace to name its spool. */
#define SPOOL_SUFFIX "-spool"

enum {
    SPOOL_BLOCK_BYTES = 64 * 1024,
    SPOOL_BLOCK_WORDS = SPOOL_BLOCK_BYTES / 8 - 2,
    SPOOL_MIN_BLOCKS = 4,
    SPOOL_DEFAULT_BLOCKS = 4096,
    SPOOL_MAX_BLOCKS = 256 * 1024,
    SPOOL_TEXT_LIMIT = 16 * 1024,
};

/* The bytes of `control` that are locked. N.events has one lock, held by its process. */
enum {
    LOCK_MEMBERS,
    LOCK_COLLECTOR,
    LOCK_PROCESS = 0
};

typedef struct {
    uint64_t magic;
    int64_t recording_id;
    tick_clock clock;
    uint32_t block_limit; /* per process */
    uint32_t drop_when_full;
    uint32_t adopts_opens; /* under `warplog record`, every warplog_open joins */
    char trace_path[PATH_MAX];

    _Atomic uint32_t closed;         /* nobody may join any more */
    _Atomic uint32_t finished;       /* the trace is complete */
    _Atomic uint32_t opener_closed;  /* the process that called warplog_open has closed it */
    _Atomic int32_t collector_error; /* an errno value, once the collector has given up */
    _Atomic uint32_t numbers_taken, spools_ready;
    _Atomic uint64_t dropped_without_spool;

    _Atomic uint32_t doorbell; /* the collector sleeps on this */
    _Atomic uint32_t flushes_requested, flushes_done;
    _Atomic uint32_t progress; /* moves while the collector works */

    /* Numbers that are unique in the trace, so that what one process begins another may end. */
    _Alignas(64) _Atomic uint32_t last_run;
    _Alignas(64) _Atomic uint64_t last_span;

    _Alignas(64) capture_state capture;
} spool_control;

typedef struct {
    _Atomic uint64_t magic; /* stored last */
    int64_t pid, parent_pid, rank, world_size;
    char program[256], host[256];

    _Atomic uint32_t owes_gpu_records; /* CUPTI has yet to be flushed for the last time */
    _Atomic uint32_t has_left;         /* it stopped recording, which says nothing of its life */
    _Atomic uint64_t exit_ticks;       /* 0 unless it got as far as its destructors */
    _Atomic uint64_t dropped;
    _Atomic uint64_t defined_bytes;
    _Atomic uint64_t last_ticket;
    _Atomic uint32_t block_count; /* how many have disk space */
    _Atomic uint32_t releases;    /* moves when the collector frees blocks; threads sleep on it */
    _Atomic uint64_t tickets[]; /* per block: 0 when free, else its place in the order of claims */
} spool_header;

typedef struct {
    _Atomic uint32_t used; /* words */
    _Atomic uint32_t sealed;
    int64_t thread;
    uint64_t words[SPOOL_BLOCK_WORDS];
} spool_block;

_Static_assert(sizeof(spool_block) == SPOOL_BLOCK_BYTES, "blocks tile the file");

/* Where a block starts in N.events, and so the size of a file with that many. */
static inline size_t spool_block_offset(uint32_t block_limit, uint32_t block) {
    size_t header_bytes = sizeof(spool_header) + block_limit * sizeof(uint64_t);
    return ((header_bytes - 1) / SPOOL_BLOCK_BYTES + 1 + block) * SPOOL_BLOCK_BYTES;
}

/* N.events is mapped at its largest, so that it can grow in place. */
static inline size_t spool_mapped_size(uint32_t block_limit) {
    return spool_block_offset(block_limit, block_limit);
}

static inline spool_block *spool_block_at(spool_header *header, uint32_t block_limit,
                                          uint32_t block) {
    return (spool_block *)((char *)header + spool_block_offset(block_limit, block));
}

#endif
