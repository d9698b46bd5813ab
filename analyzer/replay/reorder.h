/* Puts one arena's rows, which are stored nearly in order, into order at O(1) a row. A row that is
 * early waits in a ring. Once the ring can grow no more, the rows that it waits for count as lost;
 * if one of them turns up after all, the rows need a real sort. All zero is a fresh queue. */
#ifndef WARPLOG_ANALYZER_REPLAY_REORDER_H
#define WARPLOG_ANALYZER_REPLAY_REORDER_H

#include "schema/tables.h"

#include <stddef.h>

typedef struct {
    arena_row *ring; /* by sequence; a vacant slot has a null one */
    size_t capacity, waiting;
    int64_t next_sequence;
    int64_t latest_ns; /* of rows that have no sequence */
    bool timed;
} reorder_queue;

typedef struct {
    size_t spare_rows; /* what all rings together may still grow by */
    bool (*deliver)(void *context, const arena_row *row);
    void *context;
} reorder_output;

bool reorder_is_too_late(const reorder_queue *queue, const arena_row *row);
/* Both are false if a delivery was. */
bool reorder_add(reorder_queue *queue, const arena_row *row, reorder_output *output);
bool reorder_drain(reorder_queue *queue, reorder_output *output);
void reorder_free(reorder_queue *queue);

#endif
