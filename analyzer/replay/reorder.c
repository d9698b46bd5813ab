#include "analyzer/replay/reorder.h"

#include <stdlib.h>

enum {
    SMALLEST_RING = 64
};

static arena_row *slot_of(const reorder_queue *queue, int64_t sequence) {
    return &queue->ring[(uint64_t)sequence & (queue->capacity - 1)];
}

/* Leaves the ring as it is if there is no room for more. */
static void grow(reorder_queue *queue, uint64_t distance, reorder_output *output) {
    size_t limit = queue->capacity + output->spare_rows;
    size_t capacity = queue->capacity ? queue->capacity * 2 : SMALLEST_RING;
    while (capacity <= distance && capacity * 2 <= limit) {
        capacity *= 2;
    }
    arena_row *ring = capacity <= limit ? malloc(capacity * sizeof *ring) : NULL;
    if (ring == NULL) {
        return;
    }
    for (size_t index = 0; index < capacity; index++) {
        ring[index].sequence = CELL_NULL;
    }
    for (size_t index = 0; index < queue->capacity; index++) {
        if (queue->ring[index].sequence != CELL_NULL) {
            ring[(uint64_t)queue->ring[index].sequence & (capacity - 1)] = queue->ring[index];
        }
    }
    free(queue->ring);
    output->spare_rows = limit - capacity;
    queue->ring = ring;
    queue->capacity = capacity;
}

/* Delivers what waits below `sequence`, across any gaps, and what follows on without one. */
static bool advance(reorder_queue *queue, int64_t sequence, reorder_output *output) {
    for (; queue->waiting > 0; queue->next_sequence++) {
        arena_row *slot = slot_of(queue, queue->next_sequence);
        if (slot->sequence != CELL_NULL) {
            queue->waiting--;
            if (!output->deliver(output->context, slot)) {
                return false;
            }
            slot->sequence = CELL_NULL;
        } else if (queue->next_sequence >= sequence) {
            break;
        }
    }
    if (queue->next_sequence < sequence) {
        queue->next_sequence = sequence;
    }
    return true;
}

bool reorder_is_too_late(const reorder_queue *queue, const arena_row *row) {
    if (row->sequence == CELL_NULL) {
        return queue->timed && row->start_ns < queue->latest_ns;
    }
    return row->sequence < queue->next_sequence || row->sequence == INT64_MAX ||
           (queue->waiting > 0 && slot_of(queue, row->sequence)->sequence == row->sequence);
}

bool reorder_add(reorder_queue *queue, const arena_row *row, reorder_output *output) {
    if (row->sequence == CELL_NULL) {
        queue->timed = true;
        queue->latest_ns = row->start_ns;
        return output->deliver(output->context, row);
    }
    uint64_t distance = (uint64_t)(row->sequence - queue->next_sequence);
    if (distance > 0 && distance >= queue->capacity) {
        grow(queue, distance, output);
        int64_t reach = queue->capacity ? (int64_t)queue->capacity - 1 : 0;
        if (!advance(queue, row->sequence - reach, output)) {
            return false;
        }
    }
    if (row->sequence > queue->next_sequence) {
        *slot_of(queue, row->sequence) = *row;
        queue->waiting++;
        return true;
    }
    queue->next_sequence++;
    return output->deliver(output->context, row) && advance(queue, 0, output);
}

bool reorder_drain(reorder_queue *queue, reorder_output *output) {
    return advance(queue, INT64_MAX, output);
}

void reorder_free(reorder_queue *queue) {
    free(queue->ring);
    *queue = (reorder_queue){0};
}
