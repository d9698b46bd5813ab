/* Each worker merge-sorts a buffer at a time into runs, and a heap merges the runs. */
#include "analyzer/operators/sort.h"

#include <string.h>

enum {
    INSERTION_ROWS = 8,
    BUFFERS_IN_BUDGET = 32
};

typedef struct {
    relation rows;
    relation_reader reader;
    const cell *head;
} run;

typedef struct {
    ARRAY(cell) buffer, scratch;
    ARRAY(run) runs;
    cell last_key[MAX_COLUMNS]; /* of the last run */
} lane;

struct sorter {
    spill *pool;
    size_t width, keys;
    uint32_t descending;
    lane lanes[MAX_WORKERS];
    bool merging;
    ARRAY(run) runs; /* of all lanes, in the order of their rows */
    ARRAY(run *) heap;
    cell turned[MAX_COLUMNS];
};

sorter *sorter_create(spill *pool, int width, int keys, uint32_t descending, failure *error) {
    sorter *sorted = calloc(1, sizeof *sorted);
    if (sorted == NULL) {
        (void)fail_memory(error);
        return NULL;
    }
    sorted->pool = pool;
    sorted->width = (size_t)width;
    sorted->keys = (size_t)keys;
    sorted->descending = descending;
    return sorted;
}

/* Negates the descending keys, or restores them. */
static void turn(const sorter *sorted, cell *row) {
    for (uint32_t bits = sorted->descending; bits != 0; bits &= bits - 1) {
        int64_t *key = &row[__builtin_ctz(bits)].integer;
        *key = *key == CELL_NULL ? CELL_NULL : -*key;
    }
}

static void insertion_sort(cell *rows, size_t count, size_t width, size_t keys) {
    cell held[MAX_COLUMNS];
    for (cell *next = rows + width; next < rows + count * width; next += width) {
        if (compare_cells(next - width, next, keys) > 0) {
            copy_cells(held, next, width);
            cell *hole = next;
            do {
                copy_cells(hole, hole - width, width);
                hole -= width;
            } while (hole > rows && compare_cells(hole - width, held, keys) > 0);
            copy_cells(hole, held, width);
        }
    }
}

/* Merges two neighbouring sorted stretches, leaving alone what is already in place at both ends. */
static void merge(cell *rows, size_t left_count, size_t count, cell *scratch, size_t width,
                  size_t keys) {
    const cell *right = rows + left_count * width;
    if (compare_cells(right - width, right, keys) <= 0) {
        return;
    }
    size_t placed = 0;
    for (size_t high = left_count - 1; placed < high;) {
        size_t middle = (placed + high) / 2;
        if (compare_cells(rows + middle * width, right, keys) <= 0) {
            placed = middle + 1;
        } else {
            high = middle;
        }
    }
    cell *out = rows + placed * width;
    const cell *left = scratch;
    const cell *left_end = scratch + (right - out);
    memcpy(scratch, out, (size_t)(right - out) * sizeof(cell));
    for (const cell *end = rows + count * width; left < left_end && right < end; out += width) {
        bool takes_right = compare_cells(right, left, keys) < 0;
        copy_cells(out, takes_right ? right : left, width);
        right += takes_right ? width : 0;
        left += takes_right ? 0 : width;
    }
    memcpy(out, left, (size_t)(left_end - left) * sizeof(cell));
}

/* It recurses as deep as the logarithm of the count. */
static void merge_sort(cell *rows, size_t count, cell *scratch, size_t width, size_t keys) {
    if (count <= INSERTION_ROWS) {
        insertion_sort(rows, count, width, keys);
        return;
    }
    size_t half = count / 2;
    merge_sort(rows, half, scratch, width, keys);
    merge_sort(rows + half * width, count - half, scratch, width, keys);
    merge(rows, half, count, scratch, width, keys);
}

static bool flush(sorter *sorted, lane *own) {
    size_t count = own->buffer.count / sorted->width;
    if (count == 0) {
        return true;
    }
    if (!array_reserve(&own->scratch, own->buffer.count / 2 + 1)) {
        return spill_fail_memory(sorted->pool);
    }
    cell *rows = own->buffer.items;
    merge_sort(rows, count, own->scratch.items, sorted->width, sorted->keys);
    bool continues = own->runs.count > 0 && compare_cells(own->last_key, rows, sorted->keys) <= 0;
    if (!continues &&
        !array_push(&own->runs, (run){.rows = relation_empty(sorted->pool, sorted->width)})) {
        return spill_fail_memory(sorted->pool);
    }
    relation *target = &own->runs.items[own->runs.count - 1].rows;
    relation_append(target, rows, count);
    relation_seal(target);
    copy_cells(own->last_key, rows + (count - 1) * sorted->width, sorted->keys);
    own->buffer.count = 0;
    return true;
}

bool sorter_add(void *context, int worker, const cell *rows, size_t count) {
    sorter *sorted = context;
    lane *own = &sorted->lanes[worker];
    size_t cells = count * sorted->width;
    if (cells == 0) {
        return true;
    }
    if (!array_reserve(&own->buffer, own->buffer.count + cells)) {
        return spill_fail_memory(sorted->pool);
    }
    cell *added = memcpy(own->buffer.items + own->buffer.count, rows, cells * sizeof(cell));
    own->buffer.count += cells;
    for (size_t i = 0; sorted->descending != 0 && i < count; i++) {
        turn(sorted, added + i * sorted->width);
    }
    return own->buffer.count * sizeof(cell) < spill_budget(sorted->pool) / BUFFERS_IN_BUDGET ||
           flush(sorted, own);
}

static bool comes_first(const run *left, const run *right, size_t keys) {
    int order = compare_cells(left->head, right->head, keys);
    return order < 0 || (order == 0 && left < right);
}

static void sift_down(sorter *sorted, size_t at) {
    run **heap = sorted->heap.items;
    run *moving = heap[at];
    for (size_t child = 2 * at + 1; child < sorted->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < sorted->heap.count &&
                 comes_first(heap[child + 1], heap[child], sorted->keys);
        if (comes_first(moving, heap[child], sorted->keys)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void close_lanes(sorter *sorted) {
    for (lane *own = sorted->lanes; own < sorted->lanes + MAX_WORKERS; own++) {
        for (size_t i = 0; i < own->runs.count; i++) {
            if (!array_push(&sorted->runs, own->runs.items[i])) {
                relation_free(&own->runs.items[i].rows);
                spill_fail_memory(sorted->pool);
            }
        }
        array_free(&own->runs);
        array_free(&own->buffer);
        array_free(&own->scratch);
    }
}

static void start_merging(sorter *sorted) {
    sorted->merging = true;
    for (int i = 0; i < MAX_WORKERS; i++) {
        flush(sorted, &sorted->lanes[i]);
    }
    close_lanes(sorted);
    for (size_t i = 0; i < sorted->runs.count; i++) {
        run *next = &sorted->runs.items[i];
        next->reader = (relation_reader){.rows = &next->rows, .consumes = true};
        next->head = relation_next(&next->reader);
        // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
        if (next->head != NULL && !array_push(&sorted->heap, next)) {
            spill_fail_memory(sorted->pool);
        }
    }
    for (size_t i = sorted->heap.count / 2; i-- > 0;) {
        sift_down(sorted, i);
    }
}

const cell *sorter_next(sorter *sorted) {
    if (!sorted->merging) {
        start_merging(sorted);
    } else if (sorted->heap.count > 0) {
        run *top = sorted->heap.items[0];
        top->head = relation_next(&top->reader);
        if (top->head == NULL) {
            sorted->heap.items[0] = sorted->heap.items[--sorted->heap.count];
        }
        sift_down(sorted, 0);
    }
    if (sorted->heap.count == 0) {
        return NULL;
    }
    if (sorted->descending == 0) {
        return sorted->heap.items[0]->head;
    }
    copy_cells(sorted->turned, sorted->heap.items[0]->head, sorted->width);
    turn(sorted, sorted->turned);
    return sorted->turned;
}

void sorter_destroy(sorter *sorted) {
    if (sorted == NULL) {
        return;
    }
    close_lanes(sorted);
    for (size_t i = 0; i < sorted->runs.count; i++) {
        relation_reader_free(&sorted->runs.items[i].reader);
        relation_free(&sorted->runs.items[i].rows);
    }
    array_free(&sorted->runs);
    array_free(&sorted->heap);
    free(sorted);
}

sorter *sort_source(trace *opened, const source *input, int keys, uint32_t descending,
                    failure *error) {
    sorter *sorted =
        sorter_create(trace_workspace(opened)->pool, input->count, keys, descending, error);
    if (sorted != NULL && !source_read(opened, input, sorter_add, sorted, error)) {
        sorter_destroy(sorted);
        return NULL;
    }
    return sorted;
}
