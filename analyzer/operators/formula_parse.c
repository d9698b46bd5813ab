/* Reads an expression with SQLite's order of precedence. Every function here returns a step, or -1,
 * which makes every step that uses it -1 too. */
#include "analyzer/operators/formula.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_NESTING = 32
};

typedef struct {
    formula *steps;
    const char *at, *end;
    const heading *stored;
    const workspace *space;
    int nesting;
} parser;

/* Equal steps are one. */
static int add_step(parser *reader, formula_step step) {
    formula *all = reader->steps;
    for (int i = 0; i < all->step_count; i++) {
        const formula_step *known = &all->steps[i];
        if (known->kind == step.kind && known->number == step.number &&
            known->lookup == step.lookup &&
            memcmp(known->operands, step.operands, sizeof step.operands) == 0) {
            return i;
        }
    }
    if (all->step_count == MAX_STEPS) {
        return -1;
    }
    all->steps[all->step_count] = step;
    return all->step_count++;
}

static int constant(parser *reader, int64_t value) {
    return add_step(reader, (formula_step){.kind = STEP_CONSTANT, .number = value});
}

static bool is_integer(const parser *reader, int step) {
    const formula_step *steps = reader->steps->steps;
    return step >= 0 && (steps[step].kind != STEP_COLUMN ||
                         reader->stored->columns[steps[step].number].role == COLUMN_INTEGER);
}

static int apply(parser *reader, formula_step step) {
    for (size_t i = 0; i < COUNT_OF(step.operands); i++) {
        if (!is_integer(reader, step.operands[i])) {
            return -1;
        }
    }
    return add_step(reader, step);
}

static int binary(parser *reader, step_kind kind, int left, int right) {
    return apply(reader, (formula_step){.kind = kind, .operands = {left, right, right}});
}

static int negation(parser *reader, int step) {
    return binary(reader, STEP_EQUAL, step, constant(reader, 0));
}

/* Moves to the next token, and returns its length. */
static size_t peek(parser *reader) {
    while (reader->at < reader->end && isspace((unsigned char)*reader->at)) {
        reader->at++;
    }
    const char *end = reader->at;
    while (end < reader->end && (isalnum((unsigned char)*end) || *end == '_')) {
        end++;
    }
    while (end < reader->end && strchr("<>=", *end) && strchr("<>=", *reader->at)) {
        end++;
    }
    return (size_t)(end - reader->at) + (end == reader->at && end < reader->end);
}

static bool take(parser *reader, const char *token) {
    size_t length = peek(reader);
    bool matches = length == strlen(token) && strncasecmp(reader->at, token, length) == 0;
    reader->at += matches ? length : 0;
    return matches;
}

/* It recurses at most MAX_NESTING deep. */
static int read_any(parser *reader);

static int read_next_argument(parser *reader) {
    return take(reader, ",") ? read_any(reader) : -1;
}

static int read_call(parser *reader, const char *name, size_t length) {
    static const struct {
        const char *name;
        step_kind kind;
    } folds[] = {{"coalesce", STEP_COALESCE}, {"min", STEP_MIN}, {"max", STEP_MAX}};
    int step = read_any(reader);
    const workspace_entry *entry = workspace_find(reader->space, name, length);
    if (entry != NULL && entry->is_lookup && !entry->dropped) {
        return apply(reader, (formula_step){STEP_LOOKUP, {step, step, step}, 0, &entry->values});
    }
    int second = read_next_argument(reader);
    if (length == strlen("iif") && strncmp(name, "iif", length) == 0) {
        int third = read_next_argument(reader);
        return apply(reader, (formula_step){.kind = STEP_IIF, .operands = {step, second, third}});
    }
    for (size_t i = 0; i < COUNT_OF(folds); i++) {
        if (length == strlen(folds[i].name) && strncmp(name, folds[i].name, length) == 0) {
            step = binary(reader, folds[i].kind, step, second);
            while (take(reader, ",")) {
                step = binary(reader, folds[i].kind, step, read_any(reader));
            }
            return step;
        }
    }
    return -1;
}

static int read_word(parser *reader, const char *word, size_t length) {
    if (isdigit((unsigned char)*word)) {
        char *end = NULL;
        errno = 0;
        int64_t value = strtoll(word, &end, 10);
        return errno == 0 && end == word + length ? constant(reader, value) : -1;
    }
    for (int i = 0; i < reader->stored->count; i++) {
        const char *name = reader->stored->columns[i].name;
        if (isalpha((unsigned char)*word) && strlen(name) == length &&
            !memcmp(name, word, length)) {
            return add_step(reader, (formula_step){.kind = STEP_COLUMN, .number = i});
        }
    }
    return -1;
}

static int read_term(parser *reader) {
    bool is_negative = take(reader, "-");
    size_t length = peek(reader);
    const char *word = reader->at;
    int step = -1;
    if (take(reader, "NULL")) {
        step = constant(reader, CELL_NULL);
    } else if (take(reader, "(")) {
        step = read_any(reader);
        step = take(reader, ")") ? step : -1;
    } else if (length > 0) {
        reader->at += length;
        bool is_call = take(reader, "(");
        step = is_call ? read_call(reader, word, length) : read_word(reader, word, length);
        step = !is_call || take(reader, ")") ? step : -1;
    }
    return is_negative ? binary(reader, STEP_SUBTRACT, constant(reader, 0), step) : step;
}

/* From the loosest to the tightest. NOT comes between AND and the equalities. */
enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_TERM
};

static const struct {
    const char *token;
    int level;
    step_kind kind;
    bool swaps, negates;
} infixes[] = {
    {"OR", LEVEL_OR, STEP_OR, false, false},
    {"AND", LEVEL_AND, STEP_AND, false, false},
    {"IS", LEVEL_EQUALITY, STEP_IS, false, false},
    {"=", LEVEL_EQUALITY, STEP_EQUAL, false, false},
    {"<>", LEVEL_EQUALITY, STEP_EQUAL, false, true},
    {"<", LEVEL_ORDER, STEP_LESS, false, false},
    {">", LEVEL_ORDER, STEP_LESS, true, false},
    {"<=", LEVEL_ORDER, STEP_LESS, true, true},
    {">=", LEVEL_ORDER, STEP_LESS, false, true},
    {"+", LEVEL_SUM, STEP_ADD, false, false},
    {"-", LEVEL_SUM, STEP_SUBTRACT, false, false},
    {"*", LEVEL_PRODUCT, STEP_MULTIPLY, false, false},
    {"%", LEVEL_PRODUCT, STEP_REMAINDER, false, false},
};

static int read_level(parser *reader, int level);

/* Reads one operator of the level with its right side, if one comes next. */
static bool extend(parser *reader, int level, int *step) {
    if (level == LEVEL_EQUALITY && take(reader, "NOT")) {
        int null = take(reader, "NULL") ? constant(reader, CELL_NULL) : -1;
        *step = negation(reader, binary(reader, STEP_IS, *step, null));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(infixes); i++) {
        if (infixes[i].level == level && take(reader, infixes[i].token)) {
            bool negates =
                infixes[i].negates || (infixes[i].kind == STEP_IS && take(reader, "NOT"));
            int sides[2] = {*step, read_level(reader, level + 1)};
            *step =
                binary(reader, infixes[i].kind, sides[infixes[i].swaps], sides[!infixes[i].swaps]);
            *step = negates ? negation(reader, *step) : *step;
            return true;
        }
    }
    return false;
}

static int read_level(parser *reader, int level) {
    if (level == LEVEL_TERM) {
        return read_term(reader);
    }
    bool negates = level == LEVEL_EQUALITY && take(reader, "NOT");
    int step = read_level(reader, level + 1);
    while (step >= 0 && extend(reader, level, &step)) {
    }
    return negates ? negation(reader, step) : step;
}

static int read_any(parser *reader) {
    int step = ++reader->nesting <= MAX_NESTING ? read_level(reader, LEVEL_OR) : -1;
    reader->nesting--;
    return step;
}

int formula_parse(formula *steps, const char *text, size_t length, const heading *stored,
                  const workspace *space) {
    parser reader = {steps, text, text + length, stored, space, 0};
    int step = read_any(&reader);
    bool has_comment = memmem(text, length, "--", 2) != NULL;
    return peek(&reader) == 0 && !has_comment ? step : -1;
}
