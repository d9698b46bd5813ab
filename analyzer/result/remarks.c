#include "analyzer/result/remarks.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_REMARKS = 100,
    LONGEST_REMARK = 2000
};

bool remarks_add(remarks *said, remark_kind kind, const char *format, ...) {
    char text[LONGEST_REMARK] = "more were left out";
    if (said->texts[kind].ends.count < MOST_REMARKS) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
    }
    char *clean = utf8_repair(text, strlen(text));
    bool added = clean && dictionary_add(&said->texts[kind], clean, strlen(clean), NULL) >= 0;
    free(clean);
    return added;
}

bool remarks_merge(remarks *said, const remarks *other, const char *source) {
    said->gate_failed |= other->gate_failed;
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) {
        bool is_labelled = source != NULL && kind == REMARK_WARNING;
        const char *text = NULL;
        for (size_t i = 0; (text = remarks_get(other, kind, i)) != NULL; i++) {
            if (!remarks_add(said, kind, "%s%s%s", is_labelled ? source : "",
                             is_labelled ? ": " : "", text)) {
                return false;
            }
        }
    }
    return true;
}

const char *remarks_get(const remarks *said, remark_kind kind, size_t index) {
    const dictionary *texts = &said->texts[kind];
    return index < texts->ends.count ? dictionary_key(texts, index, NULL) : NULL;
}

void remarks_free(remarks *said) {
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) {
        dictionary_free(&said->texts[kind]);
    }
}
