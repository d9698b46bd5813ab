/* A command's options and its --help, from one description.
 *
 *     const option options[] = {
 *         {"output", 'o', .text = &output, .placeholder = "FILE", .help = "Where to write"},
 *         {"force", .flag = &force, .help = "Replace an existing file"},
 *         {"delay", .integer = &delay_ns, .type = TYPE_DURATION, .help = "Start this late"},
 *         {0}};
 *     command_syntax syntax = {"import FILE -o TRACE", "What it does.", {{"Options", options}}};
 *     if (!options_parse(&syntax, &count, arguments, error)) {
 *         return options_exit_status(error);
 *     }
 *     ...arguments[0] to arguments[count - 1] are the other words, and arguments[count] is NULL...
 *
 * Options and words mix in any order; "--" ends the options. A value is given as `--name VALUE`,
 * `--name=VALUE`, `-o VALUE` or `-oVALUE`. A flag is turned off by `--no-name`.
 */
#ifndef WARPLOG_ANALYZER_COMMANDS_OPTIONS_H
#define WARPLOG_ANALYZER_COMMANDS_OPTIONS_H

#include "analyzer/result/value.h"

/* A list of these ends with a NULL name. */
typedef struct {
    const char *name;
    char letter; /* or 0 */

    /* Exactly one of these receives the option. It is left alone when the option is absent. */
    bool *flag;
    const char **text;
    int64_t *integer; /* a whole number from 0, unless `type` is set */
    int *choice;      /* the position in `choices` */
    value *parsed;    /* of `type` */

    value_type type;
    const char *const *choices; /* NULL, or the allowed texts and then NULL */
    const char *placeholder;    /* stands for the value in the help; NULL names its type */
    const char *help;
} option;

enum {
    MAX_OPTION_GROUPS = 4
};

typedef struct {
    const char *usage; /* what follows "warplog "; a line for each form */
    const char *description;
    struct {
        const char *title;
        const option *options;
    } groups[MAX_OPTION_GROUPS];
    bool first_word_ends_options; /* for a command that runs another program */
    /* Unless NULL, prints the rest of the help. */
    void (*more_help)(const void *subject);
    const void *subject;
} command_syntax;

/* `arguments[0]` is the command's name. False when the command should stop: after an error, or
 * after printing the help, which leaves the message empty. */
bool options_parse(const command_syntax *syntax, int *count, char **arguments, failure *error);
int options_exit_status(const failure *error);

bool options_is_option(const char *word);
/* How many of the words after `word` belong to it: 0 or 1, or -1 if it is no known option. */
int options_words_taken(const command_syntax *syntax, const char *word);

/* Prints a line of help: a term, and its meaning wrapped beside it. */
void help_print_entry(const char *term, const char *meaning);

#endif
