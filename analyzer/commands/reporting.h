/* What the commands that run a report share: its options, its help, and printing its rows.
 *
 *     reporting job;
 *     reporting_begin(&job, "report [NAME] TRACE…", own_options);
 *     bool done = reporting_parse(&job, source, &count, arguments, error) &&
 *                 reporting_run(&job, arguments, count, error) && reporting_print(&job, error);
 *     return reporting_end(&job, done, error);
 */
#ifndef WARPLOG_ANALYZER_COMMANDS_REPORTING_H
#define WARPLOG_ANALYZER_COMMANDS_REPORTING_H

#include "analyzer/commands/common_options.h"
#include "analyzer/script/runner.h"

/* It points into itself, so it stays where it began. */
typedef struct {
    command_syntax syntax;
    filter_options filters;
    option output[7];
    option *params;
    value *arguments;
    int format;
    bool wide;
    row_choice choice;
    report_job job;
    report_outcome outcome;
} reporting;

void reporting_begin(reporting *shown, const char *usage, const option *own_options);
/* Takes the word that names a report or script out of the arguments. NULL where none does. */
const char *reporting_take_name(const reporting *shown, int *count, char **arguments);
/* Loads the report, and then is as `options_parse`. */
bool reporting_parse(reporting *shown, report_source source, int *count, char **arguments,
                     failure *error);
bool reporting_run(reporting *shown, char *const *paths, int count, failure *error);
bool reporting_print(reporting *shown, failure *error);
/* Runs and prints a report whose first param counts the traces of `before`, which may be NULL. */
bool reporting_compare(reporting *shown, const char *before, char *const *paths, int count,
                       failure *error);
/* Returns the exit status. */
int reporting_end(reporting *shown, bool done, const failure *error);

#endif
