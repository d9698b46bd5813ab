/* Grouped statistics. Where grouping.h declines, a second pass sorts the rows by key and value, and
 * reads each group off in order. */
#include "analyzer/operators/grouping.h"
#include "analyzer/operators/sort.h"
#include "analyzer/operators/summary.h"

enum {
    FEW_VALUES = 256
};

/* At `count` values in order, of which `passed` came before. */
static void look_again(summary *figures, const cell *values, size_t count, size_t passed) {
    summary_spread(figures, values, count);
    for (int which = 0; which < SUMMARY_RANKS; which++) {
        size_t rank = summary_rank(figures, which);
        if (rank >= passed && rank < passed + count) {
            figures->ranked[which] = values[rank - passed];
        }
    }
}

static void take_second_look(summary *figures, const cell *first_values, relation *values) {
    if (figures->count == 0) {
        return;
    }
    size_t passed = figures->count < FEW_VALUES ? figures->count : FEW_VALUES;
    look_again(figures, first_values, passed, 0);
    relation_seal(values);
    relation_reader reader = {.rows = values, .consumes = true};
    for (; relation_next_chunk(&reader); passed += (size_t)(reader.end - reader.at)) {
        look_again(figures, reader.at, (size_t)(reader.end - reader.at), passed);
    }
    relation_reader_free(&reader);
    relation_free(values);
}

/* Writes the group that starts at `row`, and returns the first row after it. */
static const cell *write_group(const operand *in, sorter *sorted, const cell *row, relation *out) {
    size_t keys = (size_t)in->count[FIELD_BY];
    cell folded[MAX_COLUMNS] = {0};
    copy_cells(folded, row, (size_t)in->input.count);
    summary figures = summary_begin(in);
    relation values = relation_empty(out->pool, 1);
    cell first_values[FEW_VALUES]; /* so that a small group allocates nothing */
    size_t rows = 0;
    do {
        if (rows++ > 0) {
            fold_totals(in, folded, row);
        }
        if (in->count[FIELD_VALUE] > 0 && row[keys].integer != CELL_NULL) {
            if (figures.count < FEW_VALUES) {
                first_values[figures.count] = row[keys];
            } else {
                relation_append(&values, row + keys, 1);
            }
            summary_add(&figures, row + keys, 1);
        }
        row = sorter_next(sorted);
    } while (row != NULL && compare_cells(row, folded, keys) == 0);
    take_second_look(&figures, first_values, &values);
    summary_write(in, out, folded, rows, &figures);
    return row;
}

static bool write_sorted(operation *job, failure *error) {
    const operand *in = &job->in[0];
    sorter *sorted = sort_source(job->opened, &in->input, in->first[FIELD_SUM], 0, error);
    for (const cell *row = sorted ? sorter_next(sorted) : NULL; row != NULL;) {
        row = write_group(in, sorted, row, &job->out[0].rows);
    }
    sorter_destroy(sorted);
    return sorted != NULL;
}

bool operator_statistics(operation *job, failure *error) {
    bool fitted = false;
    return summary_describe(job->in, job->out, error) && grouping_write(job, &fitted, error) &&
           (fitted || write_sorted(job, error));
}
