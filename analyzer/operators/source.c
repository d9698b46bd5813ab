#include "analyzer/operators/source_plan.h"

#include "base/parallel.h"
#include "store/tables.h"

#include <sys/param.h>

enum {
    /* Less than this is not worth a thread and a connection. */
    LEAST_ROWS_PER_WORKER = 16384,
    BATCH_CELLS = 2048
};

typedef struct {
    const source_plan *plan;
    workspace *space;
    row_sink sink;
    void *context;
    sqlite3 *database;
    scan_slice slice; /* of a table's rowids or a relation's chunks */
    scan_target target;
    int number;
    bool succeeded;
    failure error;
} worker;

static bool pass_on(const worker *self, const cell *rows, size_t count) {
    failure ignored;
    return count == 0 || (self->sink(self->context, self->number, rows, count) &&
                          spill_check(self->space->pool, &ignored));
}

static bool evaluate(const worker *self, const cell *rows, size_t count, size_t width) {
    const formula *steps = &self->plan->steps;
    bool is_as_stored = steps->condition < 0 && (size_t)steps->output_count == width;
    for (int i = 0; is_as_stored && i < steps->output_count; i++) {
        const formula_step *output = &steps->steps[steps->outputs[i]];
        is_as_stored = output->kind == STEP_COLUMN && output->number == i;
    }
    if (is_as_stored) {
        return pass_on(self, rows, count);
    }
    cell batch[BATCH_CELLS];
    size_t most = BATCH_CELLS / (size_t)steps->output_count;
    bool wanted = true;
    for (size_t done = 0; wanted && done < count; done += most) {
        size_t kept =
            formula_evaluate(steps, rows + done * width, MIN(count - done, most), width, batch);
        wanted = pass_on(self, batch, kept);
    }
    return wanted;
}

static bool take_scanned(void *context, cell *rows, size_t count) {
    const worker *self = context;
    size_t width = (size_t)self->target.width;
    for (size_t column = 0; column < width; column++) {
        for (size_t row = 0; self->target.roles[column] == COLUMN_REAL && row < count; row++) {
            cell *value = &rows[row * width + column];
            *value = real_to_cell(value->real);
        }
    }
    return self->plan->is_plain ? evaluate(self, rows, count, width) : pass_on(self, rows, count);
}

static void read_relation(const worker *self) {
    relation *rows = &self->plan->entry->rows;
    relation_reader reader = {.rows = rows, .next_chunk = (size_t)self->slice.first};
    while ((int64_t)reader.next_chunk <= self->slice.last && relation_next_chunk(&reader) &&
           evaluate(self, reader.at, (size_t)(reader.end - reader.at) / rows->width, rows->width)) {
    }
    relation_reader_free(&reader);
}

static bool read_table(worker *self) {
    const source_plan *plan = self->plan;
    self->target = (scan_target){plan->stored_count, {0}, NULL, take_scanned, self};
    for (int i = 0; i < plan->stored_count; i++) {
        bool is_real = schema_tables[plan->table].columns[plan->stored[i]].role == COLUMN_REAL;
        self->target.roles[i] = is_real ? COLUMN_REAL : COLUMN_INTEGER;
    }
    return scan_table(self->database, plan->table, plan->stored, self->slice, &self->target,
                      &self->error);
}

static bool read_through_sql(worker *self) {
    const source_plan *plan = self->plan;
    self->target = (scan_target){plan->columns.count, {0}, &self->space->texts, take_scanned, self};
    for (int i = 0; i < plan->columns.count; i++) {
        self->target.roles[i] = plan->columns.columns[i].role;
    }
    long long first = self->slice.first;
    long long last = self->slice.last;
    char *rest = NULL;
    if (plan->table != TABLE_COUNT) {
        rest = sqlite3_mprintf("%s WHERE rowid BETWEEN %lld AND %lld AND %s", plan->from, first,
                               last, plan->where);
    } else if (plan->entry != NULL) {
        rest = sqlite3_mprintf("%s(%lld, %lld) WHERE %s", plan->from, first, last, plan->where);
    } else {
        rest = sqlite3_mprintf("%s WHERE %s", plan->from, plan->where);
    }
    bool done =
        rest ? scan_query(self->database, plan->expressions, rest, &self->target, &self->error)
             : fail_memory(&self->error);
    sqlite3_free(rest);
    return done;
}

static void work(void *workers, int number) {
    worker *self = (worker *)workers + number;
    self->succeeded = true;
    if (self->plan->is_plain && self->plan->entry != NULL) {
        read_relation(self);
    } else {
        self->succeeded = self->plan->is_plain ? read_table(self) : read_through_sql(self);
    }
}

static int count_workers(const workspace *space, const source_plan *plan, scan_slice whole) {
    uint64_t rows =
        plan->entry ? plan->entry->rows.count : (uint64_t)whole.last - (uint64_t)whole.first;
    for (int i = 0; i < plan->columns.count; i++) {
        if (plan->columns.columns[i].role == COLUMN_NAME) {
            return 1; /* texts are numbered by one thread */
        }
    }
    uint64_t useful = rows / LEAST_ROWS_PER_WORKER;
    return useful < (uint64_t)space->workers ? (int)useful + (useful == 0) : space->workers;
}

/* NULL also where the source needs what only the main connection has, such as a temporary table. */
static sqlite3 *connect_worker(trace *opened, const source_plan *plan) {
    sqlite3 *database = trace_connect_worker(opened);
    char *sql =
        sqlite3_mprintf("SELECT %s FROM %s WHERE %s", plan->expressions, plan->from, plan->where);
    sqlite3_stmt *trial = NULL;
    bool usable = database && sql && !sqlite3_prepare_v2(database, sql, -1, &trial, NULL);
    sqlite3_finalize(trial);
    sqlite3_free(sql);
    if (!usable) {
        sqlite3_close(database);
        return NULL;
    }
    return database;
}

/* Gives the workers after the first their connections, and each a slice. Returns their number. */
static int hire(trace *opened, worker *workers) {
    const source_plan *plan = workers[0].plan;
    scan_slice whole = workers[0].slice;
    int wanted = count_workers(workers[0].space, plan, whole);
    bool needs_sql = !plan->is_plain || plan->entry == NULL;
    int count = 1;
    for (; count < wanted; count++) {
        workers[count] = workers[0];
        workers[count].number = count;
        workers[count].database = needs_sql ? connect_worker(opened, plan) : NULL;
        if (needs_sql && workers[count].database == NULL) {
            break;
        }
    }
    uint64_t step = ((uint64_t)whole.last - (uint64_t)whole.first) / (uint64_t)count;
    for (int i = 1; i < count; i++) {
        workers[i - 1].slice.last = (int64_t)((uint64_t)whole.first + step * (uint64_t)i);
        workers[i].slice.first = workers[i - 1].slice.last + 1;
    }
    return count;
}

static bool run_workers(worker *workers, int count, failure *error) {
    _Static_assert((int)MAX_WORKERS <= PARALLEL_LIMIT, "each worker has a thread");
    run_in_parallel(count, work, workers);
    bool succeeded = true;
    for (int i = 0; i < count; i++) {
        if (succeeded && !workers[i].succeeded) {
            *error = workers[i].error;
            succeeded = false;
        }
        if (i > 0) {
            sqlite3_close(workers[i].database);
        }
    }
    return succeeded;
}

bool source_read(trace *opened, const source *input, row_sink sink, void *context, failure *error) {
    source_plan plan;
    worker workers[MAX_WORKERS] = {{.plan = &plan,
                                    .space = trace_workspace(opened),
                                    .sink = sink,
                                    .context = context,
                                    .database = trace_database(opened)}};
    bool done = source_plan_make(opened, input, &plan, error) &&
                (plan.table == TABLE_COUNT ||
                 scan_extent(workers[0].database, plan.table, &workers[0].slice, error));
    if (done) {
        if (plan.entry != NULL) {
            workers[0].slice.last = (int64_t)plan.entry->rows.chunks.count - 1;
        }
        trace_window(opened)->lifted = input->history;
        done = run_workers(workers, hire(opened, workers), error) &&
               spill_check(workers[0].space->pool, error);
        trace_window(opened)->lifted = false;
    }
    source_plan_free(&plan);
    return done;
}
