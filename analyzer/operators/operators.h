/* The operators. Each reads operands and makes one or two relations; docs/operators.md
 * says what they compute, and bindings.c which fields each takes. */
#ifndef WARPLOG_ANALYZER_OPERATORS_OPERATORS_H
#define WARPLOG_ANALYZER_OPERATORS_OPERATORS_H

#include "analyzer/operators/source.h"

/* What an operand's columns are for, in the order in which its rows hold them. */
typedef enum {
    FIELD_BY,
    FIELD_START,
    FIELD_DURATION,
    FIELD_TIE,
    FIELD_VALUE,
    FIELD_KEEP,
    FIELD_OUTERMOST,
    FIELD_PARENT,
    FIELD_PREVIOUS,
    FIELD_SUM,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_COUNT
} field;

typedef struct {
    source input; /* `from` is NULL for an optional operand that was left out */
    heading columns;
    int first[FIELD_COUNT], count[FIELD_COUNT];
} operand;

typedef struct {
    heading columns; /* none where there is no such result */
    relation rows;
} result;

enum {
    MAX_OPERANDS = 8
};

typedef struct {
    trace *opened;
    spill *pool;
    int operands;
    operand in[MAX_OPERANDS];
    result out[2];
} operation;

bool operator_gather(operation *job, failure *error);
bool operator_intersect(operation *job, failure *error);
bool operator_join(operation *job, failure *error);
bool operator_level(operation *job, failure *error);
bool operator_nest(operation *job, failure *error);
bool operator_sequence(operation *job, failure *error);
bool operator_sort(operation *job, failure *error);
bool operator_split(operation *job, failure *error);
bool operator_statistics(operation *job, failure *error);
bool operator_union(operation *job, failure *error);
/* Makes no relation, and returns the name of a function for SQL. */
const char *operator_lookup(operation *job, failure *error);

/* A result's columns are all added before its first row. */
static inline bool result_add(result *out, const char *name, column_role role, failure *error) {
    out->rows.width++;
    return heading_add(&out->columns, name, role, error);
}

/* Adds the columns of a field, with `prefix` before each name. */
bool result_add_field(result *out, const operand *in, field which, const char *prefix,
                      failure *error);

/* Copies a field of `row` to `to`, and returns the position after it. A NULL row gives nulls. */
static inline cell *put_field(cell *to, const operand *in, field which, const cell *row) {
    for (int i = 0; i < in->count[which]; i++) {
        *to++ = row ? row[in->first[which] + i] : (cell){CELL_NULL};
    }
    return to;
}

/* Adds to a sum that is null until it has had a term. */
static inline void add_term(cell *sum, cell term, column_role role) {
    if (term.integer == CELL_NULL || sum->integer == CELL_NULL) {
        *sum = term.integer == CELL_NULL ? *sum : term;
    } else if (role == COLUMN_REAL) {
        *sum = real_to_cell(cell_to_real(*sum) + cell_to_real(term));
    } else {
        sum->integer = add_clamped(sum->integer, term.integer);
    }
}

/* Takes the sum, min and max fields of `row` into those of `folded`. */
static inline void fold_totals(const operand *in, cell *folded, const cell *row) {
    for (int i = in->first[FIELD_SUM]; i < in->first[FIELD_MIN]; i++) {
        add_term(&folded[i], row[i], in->columns.columns[i].role);
    }
    for (int i = in->first[FIELD_MIN]; i < in->input.count; i++) {
        bool wins = (row[i].integer < folded[i].integer) == (i < in->first[FIELD_MAX]);
        if (row[i].integer != CELL_NULL && (wins || folded[i].integer == CELL_NULL)) {
            folded[i] = row[i];
        }
    }
}

#endif
