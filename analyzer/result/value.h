/* One figure or text, as it passes between options, scripts and renderers. */
#ifndef WARPLOG_ANALYZER_RESULT_VALUE_H
#define WARPLOG_ANALYZER_RESULT_VALUE_H

#include "base/failure.h"

#include <stddef.h>
#include <stdint.h>

/* What a column or an option means, and so how it is read and shown. */
typedef enum {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_BOOLEAN,
    TYPE_DURATION, /* nanoseconds */
    TYPE_TIME,     /* nanoseconds from the trace's start */
    TYPE_BYTES,
    TYPE_RATIO, /* a fraction, shown as a percentage */
    TYPE_RATE,  /* per second */
    TYPE_ANY    /* whatever comes, shown as it is */
} value_type;

/* In the order of value_type, then NULL. */
extern const char *const value_type_names[];

typedef enum {
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TEXT
} value_kind;

/* All zero is null. A value does not own its text. */
typedef struct {
    value_kind kind;
    uint32_t length; /* of the text, which is followed by a NUL */
    union {
        int64_t integer; /* also a boolean */
        double real;     /* finite */
        const char *text;
    };
} value;

value value_boolean(bool truth);
value value_integer(int64_t integer);
/* Null unless `real` is finite. */
value value_real(double real);
value value_text(const char *text, size_t length);
value value_string(const char *text);

/* Of a boolean, an integer or a real. */
double value_as_double(value number);

/* Reads what a user typed, such as "5ms", "4GiB", "2%" or "yes". `choices`, unless NULL, lists what
 * is allowed and ends with NULL. */
bool value_parse(const char *text, value_type type, const char *const *choices, value *parsed,
                 failure *error);

#endif
