#include "analyzer/commands/options.h"

#include "analyzer/commands/commands.h"
#include "analyzer/result/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_INDENT = 28,
    HELP_WIDTH = 80
};

/* An option as it was typed. */
typedef struct {
    const option *found;
    const char *attached; /* its value, where that is in the same word */
    phrase name;
    suggestion guess;
} mention;

static value_type type_of(const option *entry) {
    if (entry->flag != NULL) {
        return TYPE_BOOLEAN;
    }
    return entry->integer != NULL && entry->type == TYPE_TEXT ? TYPE_INTEGER : entry->type;
}

static void match(const option *entry, const char *word, mention *typed) {
    const char *name = typed->name.text;
    if (word[1] != '-') {
        if (entry->letter == word[1]) {
            typed->found = entry;
            typed->attached = word[2] != '\0' ? word + 2 : NULL;
        }
    } else if (strcmp(entry->name, name) == 0) {
        typed->found = entry;
    } else if (type_of(entry) == TYPE_BOOLEAN && typed->attached == NULL &&
               strncmp(name, "no-", 3) == 0 && strcmp(entry->name, name + 3) == 0) {
        typed->found = entry;
        typed->attached = "false";
    }
    suggestion_consider(&typed->guess, entry->name);
}

static void look_up(const command_syntax *syntax, const char *word, mention *typed) {
    const char *name = word + (word[1] == '-' ? 2 : 1);
    int length = (int)strcspn(name, "=");
    *typed = (mention){.attached = name[length] == '=' ? name + length + 1 : NULL};
    snprintf(typed->name.text, sizeof typed->name.text, "%.*s", length, name);
    for (char *mark = typed->name.text; (mark = strchr(mark, '_')) != NULL;) {
        *mark = '-';
    }
    typed->guess.typed = typed->name.text;
    suggestion_consider(&typed->guess, "help");
    for (int group = 0; group < MAX_OPTION_GROUPS; group++) {
        const option *entry = syntax->groups[group].options;
        for (; entry != NULL && entry->name != NULL && typed->found == NULL; entry++) {
            match(entry, word, typed);
        }
    }
}

static bool wants_next_word(const mention *typed) {
    return typed->attached == NULL && type_of(typed->found) != TYPE_BOOLEAN;
}

int options_words_taken(const command_syntax *syntax, const char *word) {
    mention typed;
    look_up(syntax, word, &typed);
    return typed.found == NULL ? -1 : wants_next_word(&typed);
}

static bool assign(const option *entry, const char *text, failure *error) {
    value parsed;
    if (!value_parse(text, type_of(entry), entry->choices, &parsed, error)) {
        return fail(error, "--%s: %s", entry->name, error->message);
    }
    if (entry->integer != NULL && entry->type == TYPE_TEXT && parsed.integer < 0) {
        return fail(error, "--%s can't be negative", entry->name);
    }
    if (entry->flag != NULL) {
        *entry->flag = parsed.integer != 0;
    } else if (entry->text != NULL) {
        *entry->text = text;
    } else if (entry->integer != NULL) {
        *entry->integer = parsed.integer;
    } else if (entry->choice != NULL) {
        *entry->choice = words_find(entry->choices, text);
    } else {
        *entry->parsed = parsed;
    }
    return true;
}

/* Reads the option at `*position`, which it leaves at the last word that it used. */
static bool take_option(const command_syntax *syntax, char **arguments, int *position,
                        failure *error) {
    const char *word = arguments[*position];
    mention typed;
    look_up(syntax, word, &typed);
    if (typed.found == NULL) {
        return fail(error, "unknown option '%.*s'%s", (int)strcspn(word, "="), word,
                    suggestion_phrase(&typed.guess, "--", "; --help lists the options").text);
    }
    if (!wants_next_word(&typed)) {
        return assign(typed.found, typed.attached ? typed.attached : "true", error);
    }
    const char *next = arguments[++*position];
    return next ? assign(typed.found, next, error) : fail(error, "%s needs a value", word);
}

void help_print_entry(const char *term, const char *meaning) {
    int column = printf("  %s", term);
    bool needs_line = column + 2 > HELP_INDENT;
    while (*meaning != '\0') {
        int length = (int)strcspn(meaning, " \n");
        if (needs_line || (column > HELP_INDENT && column + 1 + length > HELP_WIDTH)) {
            putchar('\n');
            column = 0;
            needs_line = false;
        }
        column +=
            printf("%*s%.*s", column < HELP_INDENT ? HELP_INDENT - column : 1, "", length, meaning);
        meaning += length + (meaning[length] != '\0');
    }
    putchar('\n');
}

static void print_option(const option *entry) {
    phrase placeholder = {""};
    if (entry->placeholder != NULL) {
        snprintf(placeholder.text, sizeof placeholder.text, "%s", entry->placeholder);
    } else if (entry->choices != NULL) {
        placeholder = words_join(entry->choices, "|");
    } else if (type_of(entry) != TYPE_BOOLEAN) {
        const char *type = value_type_names[type_of(entry)];
        for (size_t i = 0; type[i] != '\0'; i++) {
            placeholder.text[i] = (char)toupper((unsigned char)type[i]);
        }
    }
    char letter[] = {'-', entry->letter, ',', ' ', '\0'};
    char term[2 * sizeof placeholder];
    snprintf(term, sizeof term, "%s--%s%s%s", entry->letter ? letter : "", entry->name,
             placeholder.text[0] ? " " : "", placeholder.text);
    help_print_entry(term, entry->help ? entry->help : "");
}

static void print_help(const command_syntax *syntax) {
    for (const char *form = syntax->usage; *form != '\0';) {
        int length = (int)strcspn(form, "\n");
        printf("%-6s warplog %.*s\n", form == syntax->usage ? "Usage:" : "", length, form);
        form += length + (form[length] != '\0');
    }
    if (syntax->description != NULL) {
        printf("\n%s\n", syntax->description);
    }
    for (int group = 0; group < MAX_OPTION_GROUPS; group++) {
        const option *entry = syntax->groups[group].options;
        if (entry != NULL && entry->name != NULL) {
            printf("\n%s:\n", syntax->groups[group].title);
            for (; entry->name != NULL; entry++) {
                print_option(entry);
            }
        }
    }
    if (syntax->more_help != NULL) {
        syntax->more_help(syntax->subject);
    }
}

bool options_is_option(const char *word) {
    /* SQL that opens with a comment is a word. */
    return word[0] == '-' && word[1] != '\0' && word[strcspn(word, "= \n")] != ' ' &&
           word[strcspn(word, "=\n")] != '\n';
}

bool options_parse(const command_syntax *syntax, int *count, char **arguments, failure *error) {
    int kept = 0;
    bool ended = false;
    for (int i = 1; i < *count; i++) {
        char *word = arguments[i];
        if (ended || !options_is_option(word)) {
            arguments[kept++] = word;
            ended = ended || syntax->first_word_ends_options;
        } else if (strcmp(word, "--") == 0) {
            ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(syntax);
            *error = (failure){0};
            return false;
        } else if (!take_option(syntax, arguments, &i, error)) {
            return false;
        }
    }
    arguments[kept] = NULL;
    *count = kept;
    return true;
}

int options_exit_status(const failure *error) {
    return error->message[0] != '\0' ? STATUS_ERROR : STATUS_DONE;
}
