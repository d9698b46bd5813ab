#include "analyzer/commands/reporting.h"

#include "analyzer/commands/commands.h"
#include "analyzer/commands/trace_set.h"
#include "analyzer/result/text.h"

#include <string.h>
#include <unistd.h>

enum {
    TABLE_ROWS = 40,
    ROWS_ABOVE_A_CHART = 10,
    PARAMS_GROUP = 0
};

void reporting_begin(reporting *shown, const char *usage, const option *own_options) {
    row_choice *choice = &shown->choice;
    *shown = (reporting){
        .syntax = {usage, .groups = {{"The report's options", NULL},
                                     {"Options", own_options},
                                     {"Filters", shown->filters.list},
                                     {"Output", shown->output}}},
        .choice.top = -1,
        .output = {
            FORMAT_OPTION(&shown->format),
            {"sort", .text = &choice->sort, .placeholder = "COLUMN",
             .help = "Largest figure first; texts and times in rising order"},
            {"reverse", .flag = &choice->reverse, .help = "The opposite order"},
            {"top", .integer = &choice->top, .placeholder = "N",
             .help = "Only the first N rows; 0 for all (default: 40 in a table, else all)"},
            {"columns", .text = &choice->columns, .placeholder = "A,B", .help = "Only these"},
            WIDE_OPTION(&shown->wide),
        }};
    shown->filters = filter_options_for(&shown->job.filters);
}

/* A mistyped report has no dot or slash, and is no file. */
static bool is_meant_as_report(const char *word) {
    return script_exists(word) || (strpbrk(word, "./") == NULL && access(word, F_OK) != 0);
}

const char *reporting_take_name(const reporting *shown, int *count, char **arguments) {
    int found = 0;
    bool may_be_value = false; /* of an option that only the report knows */
    for (int i = 1; i < *count && found == 0; i++) {
        const char *word = arguments[i];
        if (options_is_option(word)) {
            int taken = strcmp(word, "--") == 0 ? 0 : options_words_taken(&shown->syntax, word);
            may_be_value = taken < 0 && strchr(word, '=') == NULL;
            i += taken > 0;
        } else if (may_be_value ? script_exists(word) : is_meant_as_report(word)) {
            found = i;
        } else if (!may_be_value) {
            break;
        } else {
            may_be_value = false;
        }
    }
    if (found == 0) {
        return NULL;
    }
    const char *name = arguments[found];
    memmove(arguments + found, arguments + found + 1, (size_t)(*count - found) * sizeof *arguments);
    --*count;
    return name;
}

static void print_printable(const char *term, const char *text) {
    char *printable = text_printable(text);
    if (printable != NULL && term != NULL) {
        help_print_entry(term, printable);
    } else if (printable != NULL) {
        putchar('\n');
        text_write_wrapped(stdout, printable, 0, 80);
    }
    free(printable);
}

static void print_columns(const void *subject) {
    const declaration *declared = subject;
    printf("\nColumns:\n");
    for (int i = 0; i < declared->shape.count; i++) {
        print_printable(declared->shape.columns[i].name, declared->shape.columns[i].help);
    }
    if (declared->description != NULL) {
        print_printable(NULL, declared->description);
    }
}

static bool add_params(reporting *shown, const declaration *declared, failure *error) {
    shown->params = calloc((size_t)declared->param_count + 1, sizeof *shown->params);
    shown->arguments = calloc((size_t)declared->param_count + 1, sizeof *shown->arguments);
    if (shown->params == NULL || shown->arguments == NULL) {
        return fail_memory(error);
    }
    for (int i = 0, listed = 0; i < declared->param_count; i++) {
        const report_param *param = &declared->params[i];
        if (param->name[0] == '_') {
            continue;
        }
        shown->params[listed++] =
            (option){param->option, .parsed = &shown->arguments[i], .type = param->type,
                     .choices = param->choices, .help = param->help};
    }
    shown->syntax.groups[PARAMS_GROUP].options = shown->params;
    shown->job.arguments = shown->arguments;
    return true;
}

bool reporting_parse(reporting *shown, report_source source, int *count, char **arguments,
                     failure *error) {
    shown->job.loaded = script_open(source, error);
    if (shown->job.loaded == NULL) {
        return false;
    }
    const declaration *declared = script_declaration(shown->job.loaded);
    if (shown->syntax.description == NULL) {
        shown->syntax.description = declared->summary;
    }
    shown->syntax.more_help = shown->output[0].name ? print_columns : NULL;
    shown->syntax.subject = declared;
    return add_params(shown, declared, error) &&
           options_parse(&shown->syntax, count, arguments, error);
}

bool reporting_run(reporting *shown, char *const *paths, int count, failure *error) {
    runner_free(&shown->outcome);
    shown->job.paths = paths;
    shown->job.count = count;
    return runner_run(&shown->job, &shown->outcome, error);
}

bool reporting_print(reporting *shown, failure *error) {
    rowset rows = {0};
    row_choice choice = shown->choice;
    bool has_chart = script_declaration(shown->job.loaded)->shape.chart.x != NULL;
    size_t most_rows = has_chart ? ROWS_ABOVE_A_CHART : TABLE_ROWS;
    rendering job = {stdout, &rows, &shown->outcome.said, shown->wide,
                     choice.top < 0 ? most_rows : 0};
    choice.top = choice.top < 0 ? 0 : choice.top;
    bool done = answer_read(shown->outcome.rows, &choice, &rows, error) &&
                render((output_format)shown->format, &job, error);
    rowset_close(&rows);
    return done;
}

bool reporting_compare(reporting *shown, const char *before, char *const *paths, int count,
                       failure *error) {
    trace_set traces = {0};
    bool done = before == NULL || trace_set_add(&traces, before, error);
    shown->arguments[0] = value_integer((int64_t)traces.count);
    for (int i = 0; done && i < count; i++) {
        done = trace_set_add(&traces, paths[i], error);
    }
    done = done && reporting_run(shown, traces.items, (int)traces.count, error) &&
           reporting_print(shown, error);
    trace_set_free(&traces);
    return done;
}

int reporting_end(reporting *shown, bool done, const failure *error) {
    int status = shown->outcome.said.gate_failed ? STATUS_GATE_FAILED : STATUS_DONE;
    runner_free(&shown->outcome);
    script_close(shown->job.loaded);
    free(shown->params);
    free(shown->arguments);
    return done ? status : options_exit_status(error);
}
