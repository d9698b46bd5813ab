#include "analyzer/operators/formula.h"

#include <sys/param.h>

enum {
    BATCH_ROWS = 64
};

/* A step's values for a batch: a column of the rows, a constant, or results of its own. */
typedef struct {
    const cell *first;
    size_t stride;
} series;

static bool is_true(int64_t value) {
    return value != 0 && value != CELL_NULL;
}

static int64_t multiply_clamped(int64_t left, int64_t right) {
    int64_t product = 0;
    if (__builtin_mul_overflow(left, right, &product) || product == CELL_NULL) {
        return (left < 0) == (right < 0) ? INT64_MAX : -INT64_MAX;
    }
    return product;
}

/* AND and OR: either side settles it if it is as `decisive`, and otherwise a null leaves it open.
 */
static int64_t connect(int64_t left, int64_t right, bool decisive) {
    if ((left != CELL_NULL && (left != 0) == decisive) ||
        (right != CELL_NULL && (right != 0) == decisive)) {
        return decisive;
    }
    return left == CELL_NULL || right == CELL_NULL ? CELL_NULL : !decisive;
}

__attribute__((always_inline)) static inline int64_t compute(step_kind kind, int64_t left,
                                                             int64_t right, int64_t third) {
    if (kind >= STEP_ADD && (left == CELL_NULL || right == CELL_NULL)) {
        return CELL_NULL;
    }
    switch (kind) {
    case STEP_IIF:
        return is_true(left) ? right : third;
    case STEP_COALESCE:
        return left == CELL_NULL ? right : left;
    case STEP_AND:
    case STEP_OR:
        return connect(left, right, kind == STEP_OR);
    case STEP_ADD:
        return add_clamped(left, right);
    case STEP_SUBTRACT:
        return add_clamped(left, -right);
    case STEP_MULTIPLY:
        return multiply_clamped(left, right);
    case STEP_REMAINDER:
        return right == 0 ? CELL_NULL : left % right;
    case STEP_LESS:
        return left < right;
    case STEP_MIN:
        return MIN(left, right);
    case STEP_MAX:
        return MAX(left, right);
    default:
        return left == right;
    }
}

/* Inlined for each kind, so that the loop has no switch in it. */
__attribute__((always_inline)) static inline void compute_all(step_kind kind, const series in[3],
                                                              size_t count, cell *restrict out) {
    for (size_t row = 0; row < count; row++) {
        out[row].integer = compute(kind, in[0].first[row * in[0].stride].integer,
                                   in[1].first[row * in[1].stride].integer,
                                   in[2].first[row * in[2].stride].integer);
    }
}

/* Neighbouring rows mostly have the same track. */
static void look_up_all(const map *lookup, series keys, size_t count, cell *out) {
    int64_t key = CELL_NULL;
    const int64_t *value = NULL;
    for (size_t row = 0; row < count; row++) {
        if (keys.first[row * keys.stride].integer != key) {
            key = keys.first[row * keys.stride].integer;
            value = key == CELL_NULL ? NULL : map_find(lookup, key);
        }
        out[row].integer = value ? *value : CELL_NULL;
    }
}

static void take_step(const formula_step *step, const series *values, size_t count, cell *out) {
    const series in[3] = {values[step->operands[0]], values[step->operands[1]],
                          values[step->operands[2]]};
#define COMPUTE(kind)                                                                              \
    case kind:                                                                                     \
        compute_all(kind, in, count, out);                                                         \
        break
    switch (step->kind) {
        COMPUTE(STEP_IIF);
        COMPUTE(STEP_COALESCE);
        COMPUTE(STEP_IS);
        COMPUTE(STEP_AND);
        COMPUTE(STEP_OR);
        COMPUTE(STEP_ADD);
        COMPUTE(STEP_SUBTRACT);
        COMPUTE(STEP_MULTIPLY);
        COMPUTE(STEP_REMAINDER);
        COMPUTE(STEP_EQUAL);
        COMPUTE(STEP_LESS);
        COMPUTE(STEP_MIN);
        COMPUTE(STEP_MAX);
    default:
        look_up_all(step->lookup, in[0], count, out);
    }
#undef COMPUTE
}

static size_t evaluate_batch(const formula *steps, const cell *rows, size_t count, size_t width,
                             cell *out) {
    cell results[MAX_STEPS][BATCH_ROWS];
    series values[MAX_STEPS];
    for (int i = 0; i < steps->step_count; i++) {
        const formula_step *step = &steps->steps[i];
        if (step->kind == STEP_COLUMN) {
            values[i] = (series){rows + step->number, width};
        } else if (step->kind == STEP_CONSTANT) {
            results[i][0].integer = step->number;
            values[i] = (series){results[i], 0};
        } else {
            take_step(step, values, count, results[i]);
            values[i] = (series){results[i], 1};
        }
    }
    series condition = steps->condition < 0 ? (series){&(cell){1}, 0} : values[steps->condition];
    uint8_t chosen[BATCH_ROWS];
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        chosen[kept] = (uint8_t)row;
        kept += is_true(condition.first[row * condition.stride].integer);
    }
    size_t outputs = (size_t)steps->output_count;
    for (size_t column = 0; column < outputs; column++) {
        series output = values[steps->outputs[column]];
        for (size_t row = 0; row < kept; row++) {
            out[row * outputs + column] = output.first[chosen[row] * output.stride];
        }
    }
    return kept;
}

size_t formula_evaluate(const formula *steps, const cell *rows, size_t count, size_t width,
                        cell *out) {
    size_t kept = 0;
    for (size_t done = 0; done < count; done += BATCH_ROWS) {
        kept += evaluate_batch(steps, rows + done * width, MIN(count - done, BATCH_ROWS), width,
                               out + kept * (size_t)steps->output_count);
    }
    return kept;
}
