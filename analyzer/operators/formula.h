/* A source's columns and condition, evaluated a batch of rows at a time, which is about ten times
 * as fast as SQLite. Only a part of SQL on integers is understood; a source with anything else is
 * left to SQLite, and gives the same rows. The one difference: a result that overflows stops at the
 * end of the range. */
#ifndef WARPLOG_ANALYZER_OPERATORS_FORMULA_H
#define WARPLOG_ANALYZER_OPERATORS_FORMULA_H

#include "analyzer/operators/workspace.h"

enum {
    MAX_STEPS = 128
};

typedef enum {
    STEP_COLUMN,
    STEP_CONSTANT,
    STEP_LOOKUP,
    STEP_IIF,
    STEP_COALESCE,
    STEP_IS,
    STEP_AND,
    STEP_OR,
    /* The rest give null for a null operand. */
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_REMAINDER,
    STEP_EQUAL,
    STEP_LESS,
    STEP_MIN,
    STEP_MAX
} step_kind;

typedef struct {
    step_kind kind;
    int operands[3]; /* earlier steps */
    int64_t number;  /* a constant, or a column's position in the stored row */
    const map *lookup;
} formula_step;

typedef struct {
    formula_step steps[MAX_STEPS];
    int step_count;
    int outputs[MAX_COLUMNS], output_count;
    int condition; /* a step, or -1 */
} formula;

/* Adds the steps for SQL over the `stored` columns, and returns the last. -1 if it is not
 * understood. */
int formula_parse(formula *steps, const char *text, size_t length, const heading *stored,
                  const workspace *space);

/* Writes the outputs for each of the rows that meets the condition, and returns their number. */
size_t formula_evaluate(const formula *steps, const cell *rows, size_t count, size_t width,
                        cell *out);

#endif
