#include "analyzer/trace/fold.h"

#include "base/array.h"

#include <string.h>

/* What PyTorch's emit_nvtx appends, and the characters of each value. */
static const struct {
    const char *label, *value;
    char closer;
} counters[] = {
    {", seq = ", "-0123456789", 0},
    {", stashed seq = ", "-0123456789", 0},
    {", op_id = ", "-0123456789", 0},
    {", input_op_ids = [", "-0123456789(), ", ']'},
};

/* The length of the counter at `text`, or 0. */
static size_t counter_length(const char *text) {
    for (size_t i = 0; text[0] == ',' && i < COUNT_OF(counters); i++) {
        size_t label = strlen(counters[i].label);
        if (strncmp(text, counters[i].label, label) == 0) {
            size_t end = label + strspn(text + label, counters[i].value);
            end += counters[i].closer != 0 && text[end] == counters[i].closer;
            return end > label && (text[end] == '\0' || text[end] == ',') ? end : 0;
        }
    }
    return 0;
}

/* The length without a closing "#12" and the spaces before it. */
static size_t without_number(const char *text, size_t length) {
    size_t end = length;
    while (end > 0 && text[end - 1] >= '0' && text[end - 1] <= '9') {
        end--;
    }
    if (end == length || end == 0 || text[--end] != '#') {
        return length;
    }
    while (end > 0 && text[end - 1] == ' ') {
        end--;
    }
    return end > 0 ? end : length;
}

static void fold_name(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    if (text == NULL || strpbrk(text, "#=") == NULL) {
        sqlite3_result_value(context, arguments[0]);
        return;
    }
    char *folded = malloc(strlen(text));
    if (folded == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    size_t length = 0;
    while (*text != '\0') {
        size_t skipped = length > 0 ? counter_length(text) : 0;
        text += skipped;
        if (skipped == 0) {
            folded[length++] = *text++;
        }
    }
    sqlite3_result_text64(context, folded, without_number(folded, length), free, SQLITE_UTF8);
}

bool fold_register(sqlite3 *database) {
    return sqlite3_create_function(database, "fold_name", 1,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                   fold_name, NULL, NULL) == SQLITE_OK;
}
