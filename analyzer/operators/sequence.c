/* Rows in order of key and start, each with what the earlier rows of its key held. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

static bool describe(const operand *in, result *out, failure *error) {
    return result_add_field(out, in, FIELD_BY, "", error) &&
           result_add_field(out, in, FIELD_START, "", error) &&
           result_add(out, "position", COLUMN_INTEGER, error) &&
           result_add_field(out, in, FIELD_KEEP, "", error) &&
           result_add_field(out, in, FIELD_PREVIOUS, "previous_", error) &&
           result_add_field(out, in, FIELD_SUM, "earlier_", error) &&
           result_add_field(out, in, FIELD_MIN, "earlier_", error) &&
           result_add_field(out, in, FIELD_MAX, "earlier_", error);
}

/* Writes the rows of the key that starts at `row`, and returns the first row after them. */
static const cell *write_key(const operand *in, sorter *sorted, const cell *row, relation *out) {
    size_t keys = (size_t)in->count[FIELD_BY];
    int carried = in->first[FIELD_PREVIOUS];
    cell earlier[MAX_COLUMNS];
    for (int i = 0; i < in->input.count; i++) {
        earlier[i].integer = CELL_NULL;
    }
    cell written[MAX_COLUMNS];
    int64_t position = 0;
    do {
        copy_cells(written, row, keys + 1);
        written[keys + 1].integer = position++;
        cell *next = put_field(written + keys + 2, in, FIELD_KEEP, row);
        copy_cells(next, earlier + carried, (size_t)(in->input.count - carried));
        relation_append(out, written, 1);
        put_field(earlier + carried, in, FIELD_PREVIOUS, row);
        fold_totals(in, earlier, row);
        row = sorter_next(sorted);
    } while (row != NULL && compare_cells(row, written, keys) == 0);
    return row;
}

bool operator_sequence(operation *job, failure *error) {
    const operand *in = &job->in[0];
    sorter *sorted = describe(in, job->out, error)
                         ? sort_source(job->opened, &in->input, in->first[FIELD_KEEP], 0, error)
                         : NULL;
    for (const cell *row = sorted ? sorter_next(sorted) : NULL; row != NULL;) {
        row = write_key(in, sorted, row, &job->out[0].rows);
    }
    sorter_destroy(sorted);
    return sorted != NULL;
}
