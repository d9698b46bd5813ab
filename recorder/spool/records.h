/* The records in a spool's blocks and definitions. Each is whole 64-bit words, the first its head.
 * Names and arenas are the process's own numbers, from 1. Text is padded with at least one NUL. */
#ifndef WARPLOG_RECORDER_SPOOL_RECORDS_H
#define WARPLOG_RECORDER_SPOOL_RECORDS_H

#include "schema/tables.h"

#include <stddef.h>
#include <stdint.h>

/* Beside each: its variant; its argument; the words after the head. */
typedef enum {
    RECORD_ARENA = 1,   /* action; arena; arena_word, less any trailing nulls */
    RECORD_PUSH,        /* track kind; name; ticks, scope, and text where there is no name */
    RECORD_POP,         /* track kind; domain; ticks */
    RECORD_START,       /* track kind; name; ticks, scope, span, and text where there is no name */
    RECORD_END,         /* ; ; ticks, span */
    RECORD_MARK,        /* as RECORD_PUSH */
    RECORD_ROW,         /* table; device; row_word, then the table's columns after `track` */
    RECORD_THREAD_NAME, /* ; name; thread */
    RECORD_PROBLEM,     /* ; kind; detail, count */
    RECORD_WAIT,        /* ; ; the ticks before and after a wait for room */
    RECORD_RESTART,     /* the thread is new or has dropped events, so its open ranges can't end */
    RECORD_GPU_ROW,     /* as RECORD_ROW, for a member of spooled_row */
    RECORD_KIND_COUNT,

    DEFINE_NAME,  /* name_form; ; text */
    DEFINE_ARENA, /* layout; name; device, first sequence, arena_state */
} record_kind;

typedef enum {
    ARENA_TICKS = 1,
    ARENA_SEQUENCE,
    ARENA_ADDRESS,
    ARENA_BYTES,
    ARENA_LABELS, /* the tag, and the stack in the high half */
    ARENA_DETAIL,
    ARENA_STREAM,
    ARENA_WORDS
} arena_word;

typedef enum {
    ROW_THREAD = 1,
    ROW_STREAM,
    ROW_COLUMNS
} row_word;

/* CUPTI's rows, some with what the collector needs to complete them. */
typedef struct {
    kernel_row row;
    shape_row shape;
} spooled_kernel;

typedef struct {
    wait_row row;
    int64_t event_device, event_stream;
} spooled_wait;

typedef struct {
    arena_row row;
    int64_t arena;
} spooled_memory;

typedef union {
    cell cells[2 * SCHEMA_MAX_COLUMNS];
    spooled_kernel kernel;
    spooled_wait wait;
    spooled_memory memory;
    graph_node_row node;
} spooled_row;

typedef enum {
    NAME_PLAIN,
    NAME_SYMBOL, /* to be demangled */
    NAME_STACK,  /* to be symbolised */
    NAME_CALL    /* to lose its version suffix */
} name_form;

/* What an arena had been through when its process joined the recording. */
typedef enum {
    ARENA_NEW,
    ARENA_IN_USE,
    ARENA_DESTROYED
} arena_state;

/* In a row's thread word: the thread that wrote the record. */
#define THIS_THREAD 0

static inline uint64_t record_head(record_kind kind, unsigned variant, uint32_t argument,
                                   size_t words) {
    return (uint64_t)argument << 32 | (uint64_t)words << 16 | (uint64_t)variant << 8 | kind;
}

static inline unsigned head_kind(uint64_t head) {
    return head & 0xFF;
}

static inline unsigned head_variant(uint64_t head) {
    return head >> 8 & 0xFF;
}

static inline size_t head_words(uint64_t head) {
    return head >> 16 & 0xFFFF;
}

static inline uint32_t head_argument(uint64_t head) {
    return (uint32_t)(head >> 32);
}

static inline size_t text_words(size_t length) {
    return length / 8 + 1;
}

/* A scope is a domain or pipeline, and a run or 0. A warplog_run is its stages' scope. */
static inline uint64_t make_scope(uint32_t domain, uint32_t run) {
    return (uint64_t)domain << 32 | run;
}

static inline uint32_t scope_domain(uint64_t scope) {
    return (uint32_t)(scope >> 32);
}

static inline uint32_t scope_run(uint64_t scope) {
    return (uint32_t)scope;
}

/* A span pairs a start with its end. A run's is its number; all others are above these. */
#define FIRST_SPAN (UINT64_C(1) << 32)

#endif
