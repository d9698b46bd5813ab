/* What a report says beside its rows. Each text is kept once, in order. All zero is empty. */
#ifndef WARPLOG_ANALYZER_RESULT_REMARKS_H
#define WARPLOG_ANALYZER_RESULT_REMARKS_H

#include "base/dictionary.h"

typedef enum {
    REMARK_WARNING, /* why the figures may be wrong */
    REMARK_NOTE,    /* how to read them */
    REMARK_KINDS
} remark_kind;

typedef struct {
    dictionary texts[REMARK_KINDS];
    bool gate_failed;
} remarks;

/* False when out of memory. Past a hundred of a kind, one more says that the rest is left out. */
bool remarks_add(remarks *said, remark_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Adds all of `other`. A warning gets `source` before it, unless that is NULL. */
bool remarks_merge(remarks *said, const remarks *other, const char *source);
/* NULL past the last. */
const char *remarks_get(const remarks *said, remark_kind kind, size_t index);
void remarks_free(remarks *said);

#endif
