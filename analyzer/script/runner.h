/* Runs a report on each of its traces, several at a time, and gathers the rows. */
#ifndef WARPLOG_ANALYZER_SCRIPT_RUNNER_H
#define WARPLOG_ANALYZER_SCRIPT_RUNNER_H

#include "analyzer/script/script.h"

typedef struct {
    script *loaded; /* it must outlive the outcome */
    const value *arguments;
    trace_filters filters;
    char *const *paths;
    int count;
    output_sink sink; /* only for one trace */
} report_job;

/* All zero is empty. */
typedef struct {
    answer *rows;
    remarks said;
    bool is_live; /* a trace is still being recorded */
} report_outcome;

/* The caller frees the outcome, also after a failure. */
bool runner_run(const report_job *job, report_outcome *outcome, failure *error);
void runner_free(report_outcome *outcome);

#endif
