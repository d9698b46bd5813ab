/* The operators that put rows in order or match them by key: gather, sort, join and lookup. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

static bool add_to_part(void *context, int worker, const cell *rows, size_t count) {
    relation_append((relation *)context + worker, rows, count);
    return true;
}

bool operator_gather(operation *job, failure *error) {
    relation *all = &job->out[0].rows;
    bool done = result_add_field(job->out, job->in, FIELD_KEEP, "", error);
    for (int i = 0; done && i < job->operands; i++) {
        relation parts[MAX_WORKERS];
        for (int worker = 0; worker < MAX_WORKERS; worker++) {
            parts[worker] = relation_empty(job->pool, all->width);
        }
        done = source_read(job->opened, &job->in[i].input, add_to_part, parts, error);
        for (int worker = 0; worker < MAX_WORKERS; worker++) {
            relation_absorb(all, &parts[worker]);
        }
    }
    return done;
}

bool operator_sort(operation *job, failure *error) {
    const operand *in = &job->in[0];
    if (!result_add_field(job->out, in, FIELD_BY, "", error) ||
        !result_add_field(job->out, in, FIELD_KEEP, "", error)) {
        return false;
    }
    for (int i = 0; i < in->count[FIELD_BY]; i++) {
        if (in->columns.columns[i].role == COLUMN_NAME) {
            return fail(error, "%s is text, which only SQL can order", in->columns.columns[i].name);
        }
    }
    sorter *sorted = sort_source(job->opened, &in->input, in->count[FIELD_BY], 0, error);
    for (const cell *row = NULL; sorted != NULL && (row = sorter_next(sorted)) != NULL;) {
        relation_append(&job->out[0].rows, row, 1);
    }
    sorter_destroy(sorted);
    return sorted != NULL;
}

static bool has_null(const cell *row, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (row[i].integer == CELL_NULL) {
            return true;
        }
    }
    return false;
}

static void merge_rows(operation *job, sorter *lefts, sorter *rights, size_t ordered) {
    const operand *left = &job->in[0];
    const operand *right = &job->in[1];
    size_t keys = (size_t)left->count[FIELD_BY];
    cell latest[MAX_COLUMNS] = {0};
    bool has_latest = false;
    const cell *ahead = sorter_next(rights);
    for (const cell *row = NULL; (row = sorter_next(lefts)) != NULL;) {
        for (; ahead && compare_cells(ahead, row, ordered) <= 0; ahead = sorter_next(rights)) {
            copy_cells(latest, ahead, (size_t)right->input.count);
            has_latest = !has_null(ahead, ordered);
        }
        bool matches = has_latest && compare_cells(latest, row, keys) == 0;
        cell joined[MAX_COLUMNS];
        copy_cells(joined, row, (size_t)left->input.count);
        put_field(joined + left->input.count, right, FIELD_KEEP, matches ? latest : NULL);
        relation_append(&job->out[0].rows, joined, 1);
    }
}

bool operator_join(operation *job, failure *error) {
    const operand *left = &job->in[0];
    const operand *right = &job->in[1];
    if (left->count[FIELD_START] != right->count[FIELD_START]) {
        return fail(error, "both inputs need 'start', or neither");
    }
    if (!result_add_field(job->out, left, FIELD_BY, "", error) ||
        !result_add_field(job->out, left, FIELD_START, "", error) ||
        !result_add_field(job->out, left, FIELD_KEEP, "", error) ||
        !result_add_field(job->out, right, FIELD_KEEP, "", error)) {
        return false;
    }
    int ordered = left->count[FIELD_BY] + left->count[FIELD_START];
    sorter *lefts = sort_source(job->opened, &left->input, ordered, 0, error);
    sorter *rights = lefts ? sort_source(job->opened, &right->input, ordered, 0, error) : NULL;
    if (rights != NULL) {
        merge_rows(job, lefts, rights, (size_t)ordered);
    }
    sorter_destroy(lefts);
    sorter_destroy(rights);
    return rights != NULL;
}

const char *operator_lookup(operation *job, failure *error) {
    const operand *in = &job->in[0];
    if (in->input.count != 2 || in->columns.columns[0].role != COLUMN_INTEGER ||
        in->columns.columns[1].role != COLUMN_INTEGER) {
        failure_set(error, 0, "'by' and 'value' must each be one integer");
        return NULL;
    }
    /* With no keys, this gathers the workers' rows in the source's order. */
    sorter *pairs = sort_source(job->opened, &in->input, 0, 0, error);
    if (pairs == NULL) {
        return NULL;
    }
    map values = {0};
    for (const cell *row = NULL; (row = sorter_next(pairs)) != NULL;) {
        if (row[0].integer != CELL_NULL && !map_set(&values, row[0].integer, row[1].integer)) {
            spill_fail_memory(job->pool);
            break;
        }
    }
    sorter_destroy(pairs);
    return workspace_add_lookup(trace_workspace(job->opened), &values, error);
}
