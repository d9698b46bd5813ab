#include "analyzer/import/chrome/fields.h"

#include "schema/tables.h"

_Static_assert(FIELD_COUNT <= 64, "`present` has a bit per field");

enum {
    EXPONENT_LIMIT = 400
};

static const char *skip_digits(const char *at) {
    while (*at >= '0' && *at <= '9') {
        at++;
    }
    return at;
}

static bool append_digit(uint64_t *value, char digit) {
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit - '0', value);
}

/* The magnitude of the decimal number in `text`, times 10 to the power of `shift`. */
static bool read_magnitude(text_view text, long shift, uint64_t *value) {
    const char *digit = text.bytes + (text.bytes[0] == '-');
    const char *point = skip_digits(digit);
    const char *digits_end = *point == '.' ? skip_digits(point + 1) : point;
    const char *end = digits_end;
    long exponent = 0;
    if (*end == 'e' || *end == 'E') {
        char *exponent_end = NULL;
        exponent = strtol(end + 1, &exponent_end, 10);
        end = exponent_end;
    }
    if (point == digit || end != text.bytes + text.length || exponent > EXPONENT_LIMIT ||
        exponent < -EXPONENT_LIMIT) {
        return false;
    }
    *value = 0;
    for (long left = point - digit + shift + exponent; left >= 0; left--) {
        digit += digit == point && digit < digits_end;
        char next = '0';
        if (digit < digits_end) {
            next = *digit++;
        }
        if (left == 0) {
            return !__builtin_add_overflow(*value, next >= '5', value);
        }
        if (!append_digit(value, next)) {
            return false;
        }
    }
    return true;
}

int64_t field_integer(const field_set *fields, field_id field) {
    text_view text = field_text(fields, field);
    uint64_t magnitude = 0;
    if (!read_magnitude(text, 0, &magnitude)) {
        return CELL_NULL;
    }
    /* Addresses and pointers use all 64 bits. */
    return (int64_t)(text.bytes[0] == '-' ? -magnitude : magnitude);
}

int64_t field_count(const field_set *fields, field_id field) {
    int64_t value = field_integer(fields, field);
    return value >= 0 && value < NUMBER_LIMIT ? value : CELL_NULL;
}

int64_t field_nanoseconds(const field_set *fields, field_id field) {
    text_view text = field_text(fields, field);
    uint64_t magnitude = 0;
    if (!read_magnitude(text, 3, &magnitude) || magnitude >= NUMBER_LIMIT) {
        return CELL_NULL;
    }
    return text.bytes[0] == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
}

bool fields_keep_text(field_set *fields, text_view text, text_place *place) {
    size_t start = fields->bytes.count;
    if (!array_reserve(&fields->bytes, start + text.length + 1)) {
        return false;
    }
    memcpy(fields->bytes.items + start, text.bytes, text.length);
    fields->bytes.items[start + text.length] = '\0';
    fields->bytes.count = start + text.length + 1;
    *place = (text_place){(uint32_t)start, (uint32_t)text.length};
    return true;
}

void fields_clear(field_set *fields) {
    fields->present = 0;
    fields->series.count = 0;
    fields->bytes.count = 0;
}

void fields_free(field_set *fields) {
    array_free(&fields->series);
    array_free(&fields->bytes);
}
