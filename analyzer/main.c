#include "analyzer/commands/commands.h"
#include "analyzer/commands/options.h"
#include "analyzer/result/text.h"
#include "analyzer/result/words.h"

#include <sqlite3.h>
#include <string.h>

typedef struct {
    const char *name, *summary;
    int (*run)(int count, char **arguments, failure *error);
} command;

#define LIST_COMMAND(name, summary) {#name, summary, command_##name},
static const command commands[] = {COMMANDS(LIST_COMMAND){0}};

static int print_help(void) {
    printf("Usage: warplog COMMAND [ARGUMENTS…]\n\n"
           "Records what a CUDA program does with its memory and its time, and reports on it.\n\n"
           "Commands:\n");
    for (const command *entry = commands; entry->name != NULL; entry++) {
        help_print_entry(entry->name, entry->summary);
    }
    printf("\n`warplog COMMAND --help` explains one.\n");
    return STATUS_DONE;
}

static int dispatch(int count, char **arguments, failure *error) {
    static const char *const help_words[] = {"help", "--help", "-h", NULL};
    static char help_option[] = "--help";
    if (count == 0) {
        failure_set(error, 0, "name a command; `warplog --help` lists them");
        return STATUS_ERROR;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        printf("warplog %s\n", WARPLOG_VERSION);
        return STATUS_DONE;
    }
    if (words_find(help_words, arguments[0]) >= 0) {
        return count == 1 || words_find(help_words, arguments[1]) >= 0
                   ? print_help()
                   : dispatch(2, (char *[]){arguments[1], help_option, NULL}, error);
    }
    suggestion guess = {.typed = arguments[0]};
    for (const command *entry = commands; entry->name != NULL; entry++) {
        if (strcmp(arguments[0], entry->name) == 0) {
            return entry->run(count, arguments, error);
        }
        suggestion_consider(&guess, entry->name);
    }
    failure_set(error, 0, "no command '%s'%s", arguments[0],
                suggestion_phrase(&guess, "", "; `warplog --help` lists them").text);
    return STATUS_ERROR;
}

int main(int count, char **arguments) {
    /* Counting its allocations would make SQLite's threads share a lock. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    failure error = {0};
    int status = dispatch(count - 1, arguments + 1, &error);
    if (status != STATUS_DONE && error.message[0] != '\0') {
        text_tell("", error.message);
    }
    return status;
}
