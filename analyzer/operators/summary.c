#include "analyzer/operators/summary.h"

enum {
    FIGURE_COLUMNS = 8
};

static const size_t percentiles[SUMMARY_RANKS / 2] = {50, 95, 99};

static double number(const summary *figures, cell value) {
    return figures->role == COLUMN_REAL ? cell_to_real(value) : (double)value.integer;
}

static double mean(const summary *figures) {
    double total = figures->role == COLUMN_REAL ? figures->real_total : (double)figures->total;
    return total / (double)figures->count;
}

summary summary_begin(const operand *in) {
    return (summary){.role = in->columns.columns[in->first[FIELD_VALUE]].role};
}

void summary_add(summary *figures, const cell *values, size_t count) {
    summary own = *figures; /* a copy stays in registers */
    if (own.count == 0 && count > 0) {
        own.least = own.greatest = values[0];
    }
    for (size_t i = 0; i < count; i++) {
        own.least = values[i].integer < own.least.integer ? values[i] : own.least;
        own.greatest = values[i].integer > own.greatest.integer ? values[i] : own.greatest;
        own.total += values[i].integer;
    }
    for (size_t i = 0; own.role == COLUMN_REAL && i < count; i++) {
        own.real_total += cell_to_real(values[i]);
    }
    own.count += count;
    *figures = own;
}

void summary_spread(summary *figures, const cell *values, size_t count) {
    double middle = mean(figures);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double distance = number(figures, values[i]) - middle;
        squares += distance * distance;
    }
    figures->squares += squares;
}

size_t summary_rank(const summary *figures, int which) {
    size_t hundredths = (figures->count - 1) * percentiles[which / 2];
    return (hundredths + (which % 2 ? 99 : 0)) / 100;
}

/* Moves the values below `limit` to the front without a branch, and returns their number. */
static size_t partition(cell *values, size_t count, int64_t limit) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        cell value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value.integer < limit;
    }
    return below;
}

/* Quickselect for several ranks at once, which `wanted` has a bit for. */
/* Each recursive call has fewer ranks than its caller. */
static void select_ranks(summary *figures, cell *values, size_t low, size_t high, unsigned wanted) {
    for (uint64_t random = high; wanted != 0;) {
        random = random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        cell pivot = values[low + (random >> 24) % (high - low)];
        size_t split = low + partition(values + low, high - low, pivot.integer);
        bool least = split == low; /* then the values equal to it are set aside instead */
        if (least) {
            split = pivot.integer == INT64_MAX
                        ? high
                        : low + partition(values + low, high - low, pivot.integer + 1);
        }
        unsigned left = 0;
        for (int which = 0; which < SUMMARY_RANKS; which++) {
            if ((wanted >> which & 1) && summary_rank(figures, which) < split) {
                left |= 1U << which;
                figures->ranked[which] = pivot;
            }
        }
        if (left == wanted && !least) {
            high = split;
            continue;
        }
        if (left != 0 && !least) {
            select_ranks(figures, values, low, split, left);
        }
        wanted &= ~left;
        low = split;
    }
}

void summary_of(summary *figures, cell *values, size_t count) {
    if (count > 0) {
        summary_add(figures, values, count);
        summary_spread(figures, values, count);
        select_ranks(figures, values, 0, count, (1U << SUMMARY_RANKS) - 1);
    }
}

static bool describe_figures(result *out, column_role role, failure *error) {
    return result_add(out, "missing", COLUMN_INTEGER, error) &&
           result_add(out, "total", role, error) && result_add(out, "min", role, error) &&
           result_add(out, "max", role, error) && result_add(out, "mean", COLUMN_REAL, error) &&
           result_add(out, "stddev", COLUMN_REAL, error) &&
           result_add(out, "median", COLUMN_REAL, error) &&
           result_add(out, "p95", COLUMN_REAL, error) && result_add(out, "p99", COLUMN_REAL, error);
}

bool summary_describe(const operand *in, result *out, failure *error) {
    return result_add_field(out, in, FIELD_BY, "", error) &&
           result_add(out, "count", COLUMN_INTEGER, error) &&
           (in->count[FIELD_VALUE] == 0 || describe_figures(out, summary_begin(in).role, error)) &&
           result_add_field(out, in, FIELD_SUM, "", error) &&
           result_add_field(out, in, FIELD_MIN, "", error) &&
           result_add_field(out, in, FIELD_MAX, "", error);
}

static cell total(const summary *figures) {
    if (figures->role == COLUMN_REAL) {
        return real_to_cell(figures->real_total);
    }
    if (figures->total > INT64_MAX || figures->total < -INT64_MAX) {
        return (cell){figures->total > 0 ? INT64_MAX : -INT64_MAX};
    }
    return (cell){(int64_t)figures->total};
}

static void put_figures(const summary *figures, cell row[FIGURE_COLUMNS]) {
    for (int i = 0; i < FIGURE_COLUMNS; i++) {
        row[i].integer = CELL_NULL;
    }
    if (figures->count == 0) {
        return;
    }
    size_t last = figures->count - 1;
    *row++ = total(figures);
    *row++ = figures->least;
    *row++ = figures->greatest;
    *row++ = real_to_cell(mean(figures));
    *row++ = real_to_cell(last > 0 ? sqrt(figures->squares / (double)last) : (double)NAN);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        double below = number(figures, figures->ranked[2 * i]);
        double above = number(figures, figures->ranked[2 * i + 1]);
        *row++ =
            real_to_cell(below + (above - below) * (double)(last * percentiles[i] % 100) / 100);
    }
}

void summary_write(const operand *in, relation *out, const cell *folded, size_t rows,
                   const summary *figures) {
    bool has_value = in->count[FIELD_VALUE] > 0;
    cell row[MAX_COLUMNS];
    cell *next = put_field(row, in, FIELD_BY, folded);
    (next++)->integer = (int64_t)(has_value ? figures->count : rows);
    if (has_value) {
        (next++)->integer = (int64_t)(rows - figures->count);
        put_figures(figures, next);
        next += FIGURE_COLUMNS;
    }
    int first = in->first[FIELD_SUM];
    copy_cells(next, folded + first, (size_t)(in->input.count - first));
    relation_append(out, row, 1);
}
