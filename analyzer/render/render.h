/* Prints a result in one of the formats. */
#ifndef WARPLOG_ANALYZER_RENDER_RENDER_H
#define WARPLOG_ANALYZER_RENDER_RENDER_H

#include "analyzer/result/remarks.h"
#include "analyzer/result/rowset.h"

#include <stdio.h>

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_JUNIT
} output_format;

typedef struct {
    FILE *out;
    rowset *rows;
    const remarks *said;
    bool wide;        /* a table keeps every column, and all of each text */
    size_t most_rows; /* of a table; 0 for all */
} rendering;

/* Warnings go to stderr too. A reader that closes the pipe is no error. */
bool render(output_format format, const rendering *job, failure *error);
/* Prints them on stderr. */
void render_remarks(const remarks *said, remark_kind kind);

/* Each returns false when out of memory. */
bool render_csv(const rendering *job);
bool render_json(const rendering *job);
bool render_junit(const rendering *job);
bool render_markdown(const rendering *job);
bool render_table(const rendering *job);
bool render_chart(const rendering *job, int width);

/* The next row, or NULL also once nothing more can be written. */
static inline const value *render_next(const rendering *job) {
    return ferror(job->out) ? NULL : rowset_next(job->rows);
}

#endif
