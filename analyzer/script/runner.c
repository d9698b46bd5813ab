#include "analyzer/script/runner.h"

#include "analyzer/operators/workspace.h"
#include "analyzer/trace/warnings.h"
#include "base/parallel.h"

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
    script_call call = {job->arguments, shared->rows,    &own, index, job->count,
                        job->sink,      .opened = opened};
    bool done = script_run(job->loaded, &call, error) &&
                trace_warnings(opened, &result->said, error) &&
                (remarks_merge(&result->said, &own, NULL) || fail_memory(error));
    remarks_free(&own);
    trace_close(opened);
    return done;
}

static void work(void *context, int thread) {
    (void)thread;
    run *shared = context;
    for (int index = 0; !shared->has_failed && (index = shared->next++) < shared->job->count;) {
        failure error;
        if (!run_on_trace(shared, index, &error)) {
            shared->results[index].failure = strdup(error.message);
            shared->has_failed = true;
        }
    }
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
    run_in_parallel(shared.thread_count, work, &shared);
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
    answer *parts = answer_create(&declared->parts, job->paths, error);
    script_call call = {job->arguments, outcome->rows, &outcome->said, 0,
                        job->count,     job->sink,     .parts = parts};
    bool done = parts != NULL && run_on_all(job, parts, outcome, error) &&
                script_run(job->loaded, &call, error);
    answer_destroy(parts);
    return done;
}

void runner_free(report_outcome *outcome) {
    answer_destroy(outcome->rows);
    remarks_free(&outcome->said);
    *outcome = (report_outcome){0};
}
