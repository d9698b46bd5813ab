/* The hot path: how an event source writes a record (recorder/spool/records.h).
 *
 *     record_slot slot;
 *     if (is_recording() && record_begin(&slot, RECORD_POP, kind, domain, 2)) {
 *         slot.words[1] = now_ticks();
 *         record_publish(slot);
 *     }
 */
#ifndef WARPLOG_RECORDER_LIBRARY_EMIT_H
#define WARPLOG_RECORDER_LIBRARY_EMIT_H

#include "recorder/spool/layout.h"
#include "recorder/spool/records.h"
#include "schema/tables.h"

#include <string.h>

#pragma GCC visibility push(hidden)

/* What events read without the lock. Nothing that these point at is ever unmapped. */
typedef struct {
    /* 0 with no recording. It changes with each recording and each fork, which retires the blocks
     * that threads hold. */
    _Atomic uint32_t generation;
    _Atomic bool ticks_are_cycles;
    _Atomic bool traces_cuda; /* CUPTI is recording calls and GPU work */
    _Atomic bool captures_stacks;
    _Atomic uint32_t watched_range; /* the name of the capture range, or 0 */
    spool_control *_Atomic control;
} recording_state;

typedef struct {
    spool_block *block;
    uint32_t generation;       /* of `block`, or 0 */
    int64_t graph_correlation; /* of its latest graph launch that CUPTI traced, or 0 */
    uint16_t lock_depth;
    bool is_forking, is_unwinding;
    bool is_in_step; /* its last event was not dropped */
} thread_state;

extern recording_state recording;
/* Initial-exec, because the other models can call malloc. */
extern _Thread_local thread_state this_thread __attribute__((tls_model("initial-exec")));

/* Returns the thread's block with room for `words`, or NULL having counted the event as dropped. */
spool_block *claim_room(size_t words) __attribute__((cold));

#pragma GCC visibility pop

typedef struct {
    uint64_t *words;
    spool_block *block;
    uint32_t end;
} record_slot;

static inline uint32_t current_generation(void) {
    return atomic_load_explicit(&recording.generation, memory_order_acquire);
}

static inline bool is_recording(void) {
    return current_generation() != 0;
}

static inline bool captures_stacks(void) {
    return atomic_load_explicit(&recording.captures_stacks, memory_order_relaxed);
}

/* The name of the calling thread's stack, or 0 unless `--stacks` was given. */
uint32_t stack_here(void);

/* Only after is_recording. */
static inline spool_control *current_control(void) {
    return atomic_load_explicit(&recording.control, memory_order_acquire);
}

static inline uint64_t now_ticks(void) {
    return read_ticks(atomic_load_explicit(&recording.ticks_are_cycles, memory_order_relaxed));
}

/* Writes the head. False if the event is dropped. The slot holds its own copy of the position, so
 * even a signal handler that records in between can't make it write out of bounds. */
static inline __attribute__((always_inline)) bool record_begin(record_slot *slot, record_kind kind,
                                                               unsigned variant, uint32_t argument,
                                                               size_t words) {
    spool_block *block = this_thread.block;
    uint32_t used = SPOOL_BLOCK_WORDS;
    if (block != NULL && this_thread.generation == current_generation()) {
        used = atomic_load_explicit(&block->used, memory_order_relaxed);
    }
    while (__builtin_expect(used + words > SPOOL_BLOCK_WORDS, 0)) {
        block = claim_room(words);
        if (block == NULL) {
            return false;
        }
        used = atomic_load_explicit(&block->used, memory_order_relaxed);
    }
    *slot = (record_slot){block->words + used, block, used + (uint32_t)words};
    /* The collector last read these lines; asking for them early hides their way back. */
    __builtin_prefetch((char *)slot->words + 512, 1);
    slot->words[0] = record_head(kind, variant, argument, words);
    return true;
}

static inline void record_publish(record_slot slot) {
    atomic_store_explicit(&slot.block->used, slot.end, memory_order_release);
}

/* Fills text_words(length) words. */
static inline void write_text(uint64_t *words, const char *text, size_t length) {
    words[text_words(length) - 1] = 0;
    memcpy(words, text, length);
}

/* Records a row of any event table, given as its struct with this process's names and times from
 * warplog_now. The collector makes its track. `thread` may be THIS_THREAD or CELL_NULL. */
void emit_row(table_id table, const void *row, size_t size, int device, int64_t stream,
              int64_t thread);
/* The same for what gpu_row_size lists, which no capture window keeps out. */
void emit_gpu_row(table_id table, const void *row, size_t size, int device, int64_t stream,
                  int64_t thread);

/* As warplog_intern, for text that the collector is to tidy. */
uint32_t intern_as(const char *text, name_form form);

/* The trace's number for one of this process's CUDA devices. */
int trace_device(int ordinal);
void set_trace_device(int ordinal, int number);

#endif
