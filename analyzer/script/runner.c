#include "analyzer/script/runner.h"

#include "analyzer/operators/workspace.h"
#include "analyzer/trace/warnings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    remarks said;
    bool is_live;
    char *failure; /* NULL if it went well */
} trace_result;

typedef struct {
    const report_job *job;
    answer *rows;
    int thread_count;
    trace_result *results;
    atomic_int next;
    atomic_bool has_failed;
} run;

/* A script that is loaded again must still fit the arguments and the rows' table. */
static bool declarations_agree(const declaration *left, const declaration *right) {
    return left->param_count == right->param_count && left->shape.count == right->shape.count &&
           left->parts.count == right->parts.count;
}

static bool run_on_trace(run *shared, int index, failure *error) {
    const report_job *job = shared->job;
    trace_result *result = &shared->results[index];
    trace *opened = trace_open(job->paths[index], &job->filters, error);
    if (opened == NULL) {
        return false;
    }
    workspace_divide(trace_workspace(opened), shared->thread_count);
    result->is_live = trace_is_live(opened);
    remarks own = {0};
    script *loaded = script_open(job->source, error);
    script_call call = {job->arguments, shared->rows, &own, index, job->count, job->sink};
    bool done = loaded != NULL &&
                (declarations_agree(script_declaration(loaded), script_declaration(job->loaded)) ||
                 fail(error, "%s changed while it was running", job->source.name)) &&
                script_run(loaded, opened, &call, error);
    script_close(loaded);
    done = done && trace_warnings(opened, &result->said, error) &&
           (remarks_merge(&result->said, &own, NULL) || fail_memory(error));
    remarks_free(&own);
    trace_close(opened);
    return done;
}

static void *work(void *context) {
    run *shared = context;
    for (int index = 0; !shared->has_failed && (index = shared->next++) < shared->job->count;) {
        failure error;
        if (!run_on_trace(shared, index, &error)) {
            shared->results[index].failure = strdup(error.message);
            shared->has_failed = true;
        }
    }
    return NULL;
}

static bool gather(const run *shared, report_outcome *outcome, failure *error) {
    const report_job *job = shared->job;
    bool done = true;
    for (int i = 0; i < job->count; i++) {
        trace_result *result = &shared->results[i];
        const char *path = job->count > 1 ? job->paths[i] : NULL;
        if (done && result->failure != NULL) {
            done = path && !strstr(result->failure, path)
                       ? fail(error, "%s: %s", path, result->failure)
                       : fail(error, "%s", result->failure);
        }
        done = done && (remarks_merge(&outcome->said, &result->said, path) || fail_memory(error));
        outcome->is_live |= result->is_live;
        remarks_free(&result->said);
        free(result->failure);
    }
    return done && (!shared->has_failed || fail_memory(error));
}

static bool run_on_all(const report_job *job, answer *rows, report_outcome *outcome,
                       failure *error) {
    int thread_limit = workspace_thread_limit(error);
    if (thread_limit == 0) {
        return false;
    }
    run shared = {job, rows, MIN(job->count, thread_limit),
                  .results = calloc((size_t)job->count + 1, sizeof *shared.results)};
    if (shared.results == NULL) {
        return fail_memory(error);
    }
    pthread_t threads[MAX_WORKERS];
    int started = 0;
    while (started + 1 < shared.thread_count &&
           pthread_create(&threads[started], NULL, work, &shared) == 0) {
        started++;
    }
    work(&shared);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
    bool done = gather(&shared, outcome, error);
    free(shared.results);
    return done;
}

bool runner_run(const report_job *job, report_outcome *outcome, failure *error) {
    const declaration *declared = script_declaration(job->loaded);
    bool combines = declared->parts.count > 0;
    outcome->rows =
        answer_create(&declared->shape, job->count > 1 && !combines ? job->paths : NULL, error);
    if (outcome->rows == NULL || !combines) {
        return outcome->rows != NULL && run_on_all(job, outcome->rows, outcome, error);
    }
    script_call call = {job->arguments, outcome->rows, &outcome->said, 0, job->count, job->sink};
    outcome->parts = answer_create(&declared->parts, job->paths, error);
    return outcome->parts != NULL && run_on_all(job, outcome->parts, outcome, error) &&
           script_combine(job->loaded, outcome->parts, &call, error);
}

void runner_free(report_outcome *outcome) {
    answer_destroy(outcome->rows);
    answer_destroy(outcome->parts);
    remarks_free(&outcome->said);
    *outcome = (report_outcome){0};
}
