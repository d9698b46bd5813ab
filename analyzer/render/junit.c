/* JUnit XML for the rows of `warplog check`: a test case each, which fails where it has a reason.
 */
#include "analyzer/render/grid.h"

#include <string.h>

static void write_escaped(FILE *out, const char *text) {
    for (; *text != '\0'; text++) {
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    }
}

/* NULL for null. */
static const char *cell_of(const rendering *job, const grid *cells, const char *name, size_t row) {
    int found = outline_find(&job->rows->shape, name);
    return found < 0 ? NULL : cells->columns.items[found].cells.items[row];
}

static void write_cells(const rendering *job, const grid *cells, const char *const *names,
                        size_t row) {
    const char *separator = "";
    for (; *names != NULL; names++) {
        const char *text = cell_of(job, cells, *names, row);
        if (text != NULL && text[0] != '\0') {
            fputs(separator, job->out);
            write_escaped(job->out, text);
            separator = ", ";
        }
    }
}

static bool show(const rendering *job, grid *cells, bool is_first) {
    (void)is_first;
    size_t failures = 0;
    for (size_t row = 0; row < cells->rows; row++) {
        failures += cell_of(job, cells, "reason", row) != NULL;
    }
    fprintf(job->out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites>\n<testsuite name=\"warplog\" tests=\"%zu\" failures=\"%zu\">\n",
            cells->rows, failures);
    for (size_t row = 0; row < cells->rows; row++) {
        fputs("<testcase classname=\"warplog\" name=\"", job->out);
        write_cells(job, cells, (const char *[]){"budget", "name", "rule", NULL}, row);
        fputs("\">", job->out);
        if (cell_of(job, cells, "reason", row) != NULL) {
            fputs("<failure message=\"", job->out);
            write_cells(job, cells, (const char *[]){"reason", NULL}, row);
            fputs("\"/>", job->out);
        }
        fputs("<system-out>", job->out);
        write_cells(job, cells, (const char *[]){"value", NULL}, row);
        fputs("</system-out></testcase>\n", job->out);
    }
    fputs("</testsuite>\n</testsuites>\n", job->out);
    return true;
}

bool render_junit(const rendering *job) {
    rendering whole = *job;
    whole.most_rows = 0;
    return grid_read(&whole, show);
}
