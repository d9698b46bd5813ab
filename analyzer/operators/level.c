/* The running sum of the values of open intervals, by key: its peak, and where it ends. */
#include "analyzer/operators/operators.h"
#include "analyzer/operators/sort.h"

/* At one moment, what ends goes before what begins, unless it began at that moment too. */
enum {
    PHASE_END,
    PHASE_BEGIN,
    PHASE_INSTANT_END
};

/* The columns after the key. */
enum {
    STEP_TIME,
    STEP_PHASE,
    STEP_CHANGE
};
enum {
    OUT_COUNT,
    OUT_TOTAL,
    OUT_PEAK,
    OUT_PEAK_NS,
    OUT_FINAL,
    OUT_COLUMNS
};

typedef struct {
    sorter *steps;
    size_t keys;
} step_maker;

static bool add_steps(void *context, int worker, const cell *rows, size_t count) {
    const step_maker *maker = context;
    size_t keys = maker->keys;
    bool wanted = true;
    for (const cell *row = rows; wanted && row < rows + count * (keys + 3); row += keys + 3) {
        int64_t start = row[keys].integer;
        int64_t duration = row[keys + 1].integer;
        int64_t value = row[keys + 2].integer;
        if (start == CELL_NULL || value == CELL_NULL) {
            continue;
        }
        cell step[MAX_COLUMNS];
        copy_cells(step, row, keys + 3);
        step[keys + STEP_PHASE].integer = PHASE_BEGIN;
        wanted = sorter_add(maker->steps, worker, step, 1);
        if (wanted && duration != CELL_NULL) {
            step[keys + STEP_TIME].integer = duration > 0 ? add_clamped(start, duration) : start;
            step[keys + STEP_PHASE].integer = duration > 0 ? PHASE_END : PHASE_INSTANT_END;
            step[keys + STEP_CHANGE].integer = -value;
            wanted = sorter_add(maker->steps, worker, step, 1);
        }
    }
    return wanted;
}

static void take_step(cell *figures, const cell *step) {
    int64_t change = step[STEP_CHANGE].integer;
    figures[OUT_FINAL].integer = add_clamped(figures[OUT_FINAL].integer, change);
    if (step[STEP_PHASE].integer == PHASE_BEGIN) {
        figures[OUT_COUNT].integer++;
        figures[OUT_TOTAL].integer = add_clamped(figures[OUT_TOTAL].integer, change);
    }
    if (figures[OUT_FINAL].integer > figures[OUT_PEAK].integer) {
        figures[OUT_PEAK] = figures[OUT_FINAL];
        figures[OUT_PEAK_NS] = step[STEP_TIME];
    }
}

static void sweep(const step_maker *maker, relation *out) {
    for (const cell *step = sorter_next(maker->steps); step != NULL;) {
        cell row[MAX_COLUMNS] = {0};
        copy_cells(row, step, maker->keys);
        row[maker->keys + OUT_PEAK].integer = CELL_NULL;
        do {
            take_step(row + maker->keys, step + maker->keys);
            step = sorter_next(maker->steps);
        } while (step != NULL && compare_cells(step, row, maker->keys) == 0);
        relation_append(out, row, 1);
    }
}

bool operator_level(operation *job, failure *error) {
    static const char *const names[OUT_COLUMNS] = {"count", "total", "peak", "peak_ns", "final"};
    const operand *in = &job->in[0];
    bool done = (in->columns.columns[in->first[FIELD_VALUE]].role == COLUMN_INTEGER ||
                 fail(error, "'value' must be an integer")) &&
                result_add_field(job->out, in, FIELD_BY, "", error);
    for (int i = 0; done && i < OUT_COLUMNS; i++) {
        done = result_add(job->out, names[i], COLUMN_INTEGER, error);
    }
    int width = in->input.count;
    step_maker maker = {done ? sorter_create(job->pool, width, width - 1, 0, error) : NULL,
                        (size_t)in->count[FIELD_BY]};
    done = maker.steps != NULL && source_read(job->opened, &in->input, add_steps, &maker, error);
    if (done) {
        sweep(&maker, &job->out[0].rows);
    }
    sorter_destroy(maker.steps);
    return done;
}
