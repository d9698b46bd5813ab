#include "analyzer/result/value.h"

#include "analyzer/result/words.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const value_type_names[] = {"text",  "integer", "number", "boolean", "duration", "time",
                                        "bytes", "ratio",   "rate",   "any",     NULL};

value value_boolean(bool truth) {
    return (value){.kind = VALUE_BOOLEAN, .integer = truth};
}

value value_integer(int64_t integer) {
    return (value){.kind = VALUE_INTEGER, .integer = integer};
}

value value_real(double real) {
    return (value){.kind = isfinite(real) ? VALUE_REAL : VALUE_NULL, .real = real};
}

value value_text(const char *text, size_t length) {
    return (value){.kind = VALUE_TEXT, .length = (uint32_t)length, .text = text};
}

value value_string(const char *text) {
    return value_text(text, strlen(text));
}

double value_as_double(value number) {
    return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

typedef struct {
    const char *suffix;
    long double scale;
} unit;

static const unit no_units[] = {{"", 1}, {0}};
static const unit time_units[] = {{"", 1},        {"ns", 1},    {"us", 1e3L}, {"µs", 1e3L},
                                  {"μs", 1e3L},   {"ms", 1e6L}, {"s", 1e9L},  {"min", 60e9L},
                                  {"h", 3600e9L}, {0}};
static const unit byte_units[] = {
    {"", 1},        {"B", 1},         {"K", 0x1p10L},   {"M", 0x1p20L},   {"G", 0x1p30L},
    {"T", 0x1p40L}, {"KiB", 0x1p10L}, {"MiB", 0x1p20L}, {"GiB", 0x1p30L}, {"TiB", 0x1p40L},
    {"kB", 1e3L},   {"MB", 1e6L},     {"GB", 1e9L},     {"TB", 1e12L},    {0}};
static const unit ratio_units[] = {{"", 1}, {"%", 0.01L}, {0}};
static const unit rate_units[] = {{"", 1},       {"/s", 1},     {"k/s", 1e3L},
                                  {"M/s", 1e6L}, {"G/s", 1e9L}, {0}};

static const struct {
    const unit *units;
    bool is_whole;
    const char *expected;
} quantities[] = {
    [TYPE_INTEGER] = {NULL, true, "a whole number"},
    [TYPE_NUMBER] = {no_units, false, "a number"},
    [TYPE_BOOLEAN] = {NULL, false, "true or false"},
    [TYPE_DURATION] = {time_units, true, "a duration such as 200ms or 1.5s"},
    [TYPE_TIME] = {time_units, true, "a time such as 200ms or 1.5s"},
    [TYPE_BYTES] = {byte_units, true, "a size such as 512 or 4GiB"},
    [TYPE_RATIO] = {ratio_units, false, "a ratio such as 0.05 or 5%"},
    [TYPE_RATE] = {rate_units, false, "a rate such as 30/s"},
};

static value parse_integer(const char *text) {
    char *end = NULL;
    errno = 0;
    int64_t integer = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end == text || *end != '\0' || errno != 0 ? (value){0} : value_integer(integer);
}

static value parse_boolean(const char *text) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off",
                                            "on",    "0",    "1",  NULL};
    int found = words_find(spellings, text);
    return found < 0 ? (value){0} : value_boolean(found % 2 == 1);
}

/* A long double holds every 64-bit integer exactly. */
static value parse_quantity(const char *text, value_type type) {
    char *end = NULL;
    long double number = strtold(text, &end);
    const char *suffix = end + strspn(end, " ");
    const unit *found = quantities[type].units;
    while (found->suffix != NULL && strcasecmp(found->suffix, suffix) != 0) {
        found++;
    }
    if (end == text || found->suffix == NULL) {
        return (value){0};
    }
    number *= found->scale;
    if (!quantities[type].is_whole) {
        return value_real((double)number);
    }
    bool in_range = fabsl(number) <= INT64_MAX && (number >= 0 || type == TYPE_TIME);
    return in_range ? value_integer(llroundl(number)) : (value){0};
}

bool value_parse(const char *text, value_type type, const char *const *choices, value *parsed,
                 failure *error) {
    if (choices != NULL && words_find(choices, text) < 0) {
        return fail(error, "'%s' is not one of %s", text, words_join(choices, ", ").text);
    }
    switch (type) {
    case TYPE_TEXT:
    case TYPE_ANY:
        *parsed = value_string(text);
        return true;
    case TYPE_INTEGER:
        *parsed = parse_integer(text);
        break;
    case TYPE_BOOLEAN:
        *parsed = parse_boolean(text);
        break;
    default:
        *parsed = parse_quantity(text, type);
    }
    return parsed->kind != VALUE_NULL ||
           fail(error, "'%s' is not %s", text, quantities[type].expected);
}
