/* A run of fixed-width rows in bounded memory. Errors stick to its spill pool.
 *
 *     relation rows = relation_empty(pool, 2);
 *     relation_append(&rows, (cell[]){{1}, {2}}, 1);
 *     relation_seal(&rows);
 *     relation_reader reader = {.rows = &rows};
 *     for (const cell *row; (row = relation_next(&reader));) { ... }
 *     relation_reader_free(&reader);
 *     relation_free(&rows);
 *
 * Every cell is an integer, and CELL_NULL is null. A real is held as `real_to_cell` makes it, and a
 * text as its number in the workspace, so that rows compare and hash alike whatever they hold.
 */
#ifndef WARPLOG_ANALYZER_OPERATORS_RELATION_H
#define WARPLOG_ANALYZER_OPERATORS_RELATION_H

#include "analyzer/operators/spill.h"
#include "base/array.h"
#include "store/scan.h"

enum {
    MAX_COLUMNS = SCAN_MAX_COLUMNS
};

typedef struct {
    spill *pool;
    size_t width, count;
    ARRAY(chunk) chunks;
    cell *tail; /* rows that are in no chunk yet */
    size_t tail_cells;
} relation;

relation relation_empty(spill *pool, size_t width);
void relation_append(relation *rows, const cell *cells, size_t count);
/* Makes all rows so far readable. */
void relation_seal(relation *rows);
/* Seals both, and moves the rows of `other` to the end. */
void relation_absorb(relation *rows, relation *other);
void relation_free(relation *rows);

typedef struct {
    relation *rows;
    bool consumes; /* releases what it has passed, so that nothing can read it again */
    size_t next_chunk;
    const cell *at, *end;
    cell *buffer;
} relation_reader;

/* Moves `at` and `end` to the next chunk. False at the end. */
bool relation_next_chunk(relation_reader *reader);
void relation_reader_free(relation_reader *reader);

/* The row lasts until the next call. NULL at the end. */
static inline const cell *relation_next(relation_reader *reader) {
    if (reader->at == reader->end && !relation_next_chunk(reader)) {
        return NULL;
    }
    const cell *row = reader->at;
    reader->at += reader->rows->width;
    return row;
}

typedef ARRAY(cell) cell_array;

/* Room for `count` more cells at the end. NULL when out of memory, which sticks to the pool. */
cell *cell_array_extend(cell_array *cells, size_t count, spill *pool);

/* For rows, which are too short to be worth a call of memcpy. */
static inline void copy_cells(cell *to, const cell *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
        __asm__(""); /* keeps the compiler from making this that call */
    }
}

/* Orders rows by their first `keys` cells, nulls first. */
static inline int compare_cells(const cell *left, const cell *right, size_t keys) {
    for (size_t i = 0; i < keys; i++) {
        if (left[i].integer != right[i].integer) {
            return left[i].integer < right[i].integer ? -1 : 1;
        }
    }
    return 0;
}

/* Flipping a negative real's magnitude makes its bits sort as an integer. */
static inline cell real_to_cell(double real) {
    cell bits = {.real = real == 0 ? 0 : real};
    if (isnan(real)) {
        return (cell){CELL_NULL};
    }
    return bits.integer < 0 ? (cell){bits.integer ^ INT64_MAX} : bits;
}

static inline double cell_to_real(cell held) {
    return (held.integer < 0 ? (cell){held.integer ^ INT64_MAX} : held).real;
}

/* Sums of times and sizes from a file stop at the ends of the range, and never become null. */
static inline int64_t add_clamped(int64_t left, int64_t right) {
    int64_t sum = 0;
    if (__builtin_add_overflow(left, right, &sum) || sum == CELL_NULL) {
        return right > 0 ? INT64_MAX : -INT64_MAX;
    }
    return sum;
}

#endif
