#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* The length of the character at `text`, or 0 where it is not clean. */
static size_t character_length(const char *text, size_t available) {
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)available, &character);
    return length > 0 && character != 0 ? (size_t)length : 0;
}

bool utf8_is_clean(const char *text, size_t length) {
    size_t step = 1;
    for (size_t at = 0; at < length && step > 0; at += step) {
        step = (signed char)text[at] > 0 ? 1 : character_length(text + at, length - at);
    }
    return step > 0;
}

char *utf8_repair(const char *text, size_t length) {
    char *repaired = malloc(3 * length + 1);
    if (repaired == NULL) {
        return NULL;
    }
    char *end = repaired;
    for (size_t at = 0; at < length;) {
        size_t step = character_length(text + at, length - at);
        end = step ? mempcpy(end, text + at, step) : stpcpy(end, "\uFFFD");
        at += step ? step : 1;
    }
    *end = '\0';
    return repaired;
}
