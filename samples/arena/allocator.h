/* An arena allocator with checkpoints and a sliding compactor, which tells warplog what it does.
 * Blocks are handles, so that the compactor can move them. Each is filled with a pattern of its
 * own, which is checked after every move and when it is freed. */
#ifndef SAMPLE_ALLOCATOR_H
#define SAMPLE_ALLOCATOR_H

#include <warplog.h>

enum {
    PATTERN_BYTES = 4093
};

typedef enum {
    FIRST_FIT,
    BEST_FIT
} placement;

typedef struct {
    uint64_t capacity, alignment;
    uint64_t scale; /* one byte of real memory stands for this many of the arena */
    placement policy;
    bool compacts;  /* when no hole is large enough, but all of them together are */
    bool retries;   /* logs such a request as failed before it compacts and tries again */
    bool is_opaque; /* logs only its size and its failures */
} allocator_options;

typedef struct block {
    uint64_t offset, bytes;
    uint64_t serial;               /* 1 for the first allocation */
    bool is_lent;                  /* a pool keeps its own blocks in it */
    struct block *previous, *next; /* by offset */
} block;

typedef struct {
    uint64_t allocations, allocated_bytes, live_bytes, peak_bytes, high_water, failures;
    uint64_t checkpoints, rollbacks;
    uint64_t cycles, moved_bytes, moved_blocks, contiguous_gain;
    double fragmentation_reduction, peak_fragmentation;
} bookkeeping;

typedef struct allocator {
    allocator_options options;
    struct allocator *parent; /* where a pool gets its memory; otherwise NULL */
    uint64_t address;
    unsigned char *memory;
    unsigned char noise[2 * PATTERN_BYTES];
    block edge; /* an empty block at offset 0 that closes the ring */
    bookkeeping books;
    warplog_arena logged, blocks_logged; /* the second is none for an opaque arena */
    warplog_name strategy;
} allocator;

typedef struct {
    uint64_t serial;
    warplog_checkpoint logged;
} checkpoint;

bool allocator_open(allocator *arena, const char *name, const allocator_options *options);
/* A pool starts empty and grows in place, so its parent must serve nobody else from now on. Its
 * options are the parent's. */
void allocator_open_pool(allocator *pool, const char *name, allocator *parent);
void allocator_close(allocator *arena);

/* What a request is charged: at least one unit of alignment. */
uint64_t charged_bytes(uint64_t bytes, uint64_t alignment);
/* Says why on stderr and returns NULL when the request can't be met. */
block *allocator_alloc(allocator *arena, uint64_t bytes, warplog_name tag);
void allocator_free(allocator *arena, block *freed);
/* Slides every block down against the one before it, which leaves one hole at the top. */
void allocator_compact(allocator *arena);

checkpoint allocator_checkpoint(allocator *arena);
/* Frees every block allocated since the checkpoint. */
void allocator_rollback(allocator *arena, checkpoint mark);

/* Prints the allocator's own figures, under the names that warplog's reports give them. */
void allocator_print(const allocator *arena);

#endif
