#include "analyzer/operators/grouping.h"

#include "analyzer/operators/pile.h"
#include "analyzer/operators/summary.h"
#include "base/parallel.h"

#include <stdatomic.h>
#include <sys/param.h>

enum {
    GROUP_OVERHEAD_BYTES = 128, /* its slots in the tables */
    SMALL_KEYS = 1024,
    MANY_GROUPS = 16384,
    FEW_ROWS_PER_GROUP = 8,
    GROUPS_PER_ROUND = 512,
    LEAST_ROWS_FOR_THREADS = 65536
};

typedef struct group {
    size_t rows;
    pile values;
    struct group *next_part; /* the same group as another worker gathered it */
} group;

typedef struct {
    _Alignas(64) dictionary numbers; /* of keys with several columns */
    map places;                      /* a key or its number, to the group's position plus one */
    int64_t null_place, small_places[SMALL_KEYS]; /* the same, for keys that need no map */
    size_t rows;
    pile_store values;
    ARRAY(group) groups;
    ARRAY(cell) folded; /* an input row for each group: its key, and its sums and extremes so far */
} grouping;

typedef struct {
    const operand *in;
    size_t keys, width;
    bool has_value;
    relation *out;
    size_t budget;
    atomic_size_t used;
    grouping workers[MAX_WORKERS];
} gathering;

static inline int64_t *place_of(grouping *own, const cell *key, size_t keys) {
    if (keys == 1 && (uint64_t)key->integer < SMALL_KEYS) {
        return &own->small_places[key->integer];
    }
    if (keys > 1) {
        int64_t number = dictionary_add(&own->numbers, key, keys * sizeof(cell), NULL);
        return number < 0 ? NULL : map_insert(&own->places, number);
    }
    if (keys == 0 || key->integer == CELL_NULL) {
        return &own->null_place;
    }
    return map_insert(&own->places, key->integer);
}

/* Folds the row into its group, which may be new. NULL when out of memory. */
static inline __attribute__((always_inline)) group *
enter(const gathering *state, grouping *own, const cell *row, size_t keys, bool has_totals) {
    int64_t *place = place_of(own, row, keys);
    if (place != NULL && *place > 0) {
        if (has_totals) {
            fold_totals(state->in, own->folded.items + (size_t)(*place - 1) * state->width, row);
        }
        return &own->groups.items[*place - 1];
    }
    if (place == NULL || !array_reserve(&own->folded, own->folded.count + state->width) ||
        !array_push(&own->groups, (group){0})) {
        return NULL;
    }
    copy_cells(own->folded.items + own->folded.count, row, state->width);
    own->folded.count += state->width;
    *place = (int64_t)own->groups.count;
    return &own->groups.items[*place - 1];
}

/* The shape comes as arguments, so that the commonest gets a loop of its own. */
static inline __attribute__((always_inline)) bool gather_rows(const gathering *state, grouping *own,
                                                              const cell *rows, size_t count,
                                                              size_t width, size_t keys,
                                                              bool has_value) {
    for (const cell *row = rows; row < rows + count * width; row += width) {
        group *found = enter(state, own, row, keys, width > keys + has_value);
        if (found == NULL) {
            return false;
        }
        found->rows++;
        if (has_value && row[keys].integer != CELL_NULL &&
            !pile_add(&found->values, &own->values, row[keys])) {
            return false;
        }
    }
    return true;
}

static bool gather(void *context, int worker, const cell *rows, size_t count) {
    gathering *state = context;
    grouping *own = &state->workers[worker];
    size_t known = own->groups.count;
    size_t known_bytes = own->values.bytes;
    bool is_commonest = state->width == 2 && state->keys == 1 && state->has_value;
    if (!(is_commonest ? gather_rows(state, own, rows, count, 2, 1, true)
                       : gather_rows(state, own, rows, count, state->width, state->keys,
                                     state->has_value))) {
        return spill_fail_memory(state->out->pool);
    }
    size_t bytes =
        own->values.bytes - known_bytes +
        (own->groups.count - known) * (GROUP_OVERHEAD_BYTES + 2 * state->width * sizeof(cell));
    own->rows += count;
    if (own->groups.count > MANY_GROUPS && own->rows < own->groups.count * FEW_ROWS_PER_GROUP) {
        bytes += state->budget; /* sorting is faster, above all where the keys come in order */
    }
    return atomic_fetch_add(&state->used, bytes) + bytes <= state->budget;
}

static void grouping_free(grouping *own) {
    pile_store_free(&own->values);
    array_free(&own->groups);
    array_free(&own->folded);
    dictionary_free(&own->numbers);
    map_free(&own->places);
}

static bool link_parts(gathering *state) {
    for (grouping *other = state->workers + 1; other < state->workers + MAX_WORKERS; other++) {
        for (size_t i = 0; i < other->groups.count; i++) {
            group *part = &other->groups.items[i];
            group *whole = enter(state, &state->workers[0], other->folded.items + i * state->width,
                                 state->keys, true);
            if (whole == NULL) {
                return spill_fail_memory(state->out->pool);
            }
            whole->rows += part->rows;
            part->next_part = whole->next_part;
            whole->next_part = part;
        }
    }
    return true;
}

/* Some groups, of which each thread takes the next that is left. */
typedef struct {
    const gathering *state;
    group *groups;
    size_t count;
    atomic_size_t taken;
    cell_array scratch[MAX_WORKERS];
    summary figures[GROUPS_PER_ROUND];
} summarizing;

static bool join_parts(const group *whole, cell_array *joined) {
    if (joined->capacity < whole->rows) {
        array_free(joined); /* which spares a copy */
    }
    if (!array_reserve(joined, whole->rows)) {
        return false;
    }
    cell *end = joined->items;
    for (const group *part = whole; part != NULL; part = part->next_part) {
        end = pile_copy(&part->values, end);
    }
    joined->count = (size_t)(end - joined->items);
    return true;
}

static void summarize(void *context, int worker) {
    summarizing *round = context;
    cell_array *values = &round->scratch[worker];
    for (size_t i = 0; (i = atomic_fetch_add(&round->taken, 1)) < round->count;) {
        round->figures[i] = summary_begin(round->state->in);
        if (round->state->has_value &&
            (join_parts(&round->groups[i], values) || spill_fail_memory(round->state->out->pool))) {
            summary_of(&round->figures[i], values->items, values->count);
        }
    }
}

/* How many threads have room for a copy of the largest group each. */
static int affordable_threads(const gathering *state, int wanted) {
    const grouping *all = &state->workers[0];
    size_t largest = 0;
    for (size_t i = 0; state->has_value && i < all->groups.count; i++) {
        largest = MAX(largest, all->groups.items[i].rows * sizeof(cell));
    }
    size_t room = spill_budget(state->out->pool) / 8 * 7 - atomic_load(&state->used);
    return largest == 0 ? wanted : (int)MIN((size_t)wanted, room / largest);
}

static void write_gathered(gathering *state, int threads) {
    summarizing round = {.state = state};
    const grouping *all = &state->workers[0];
    size_t count = all->groups.count;
    for (size_t first = 0; first < count; first += GROUPS_PER_ROUND) {
        round.groups = all->groups.items + first;
        round.count = MIN(count - first, GROUPS_PER_ROUND);
        atomic_store(&round.taken, 0);
        size_t rows = 0;
        for (size_t i = 0; state->has_value && i < round.count; i++) {
            rows += round.groups[i].rows;
        }
        run_in_parallel(rows < LEAST_ROWS_FOR_THREADS ? 1 : threads, summarize, &round);
        for (size_t i = 0; i < round.count; i++) {
            summary_write(state->in, state->out, all->folded.items + (first + i) * state->width,
                          round.groups[i].rows, &round.figures[i]);
        }
    }
    for (int i = 0; i < threads; i++) {
        array_free(&round.scratch[i]);
    }
}

bool grouping_write(operation *job, bool *fitted, failure *error) {
    const operand *in = &job->in[0];
    gathering state = {.in = in,
                       .keys = (size_t)in->count[FIELD_BY],
                       .width = (size_t)in->input.count,
                       .has_value = in->count[FIELD_VALUE] > 0,
                       .out = &job->out[0].rows,
                       .budget = spill_budget(job->pool) / 8 * 5};
    bool done = source_read(job->opened, &in->input, gather, &state, error);
    bool fits = done && atomic_load(&state.used) <= state.budget && link_parts(&state);
    int threads = fits ? affordable_threads(&state, trace_workspace(job->opened)->workers) : 0;
    if (threads > 0) {
        write_gathered(&state, threads);
    }
    for (int i = 0; i < MAX_WORKERS; i++) {
        grouping_free(&state.workers[i]);
    }
    *fitted = threads > 0;
    return done;
}
