/* RFC 4180. Null is an empty field, and an empty text is "". */
#include "analyzer/render/render.h"
#include "analyzer/result/text.h"
#include "analyzer/result/units.h"

#include <string.h>
#include <unistd.h>

static bool write_text(FILE *out, const char *text, bool is_terminal) {
    char *printable = is_terminal ? text_printable(text) : NULL;
    if (is_terminal && printable == NULL) {
        return false;
    }
    text = is_terminal ? printable : text;
    /* A spreadsheet would run it as a formula; the apostrophe keeps it text. */
    char first = text[strspn(text, " ")];
    bool is_formula = first != '\0' && strchr("=+-@\t\r\n", first) != NULL;
    /* Some spreadsheets split at semicolons and tabs too. */
    if (is_formula || text[0] == '\0' || strpbrk(text, "\",;\t\r\n") != NULL) {
        fputs(is_formula ? "\"'" : "\"", out);
        for (; *text != '\0'; text++) {
            if (*text == '"') {
                putc_unlocked('"', out);
            }
            putc_unlocked(*text, out);
        }
        putc_unlocked('"', out);
    } else {
        fputs(text, out);
    }
    free(printable);
    return true;
}

bool render_csv(const rendering *job) {
    const outline *shape = &job->rows->shape;
    bool is_terminal = isatty(fileno(job->out));
    bool done = true;
    for (int i = 0; done && i < shape->count; i++) {
        done = write_text(job->out, shape->columns[i].name, is_terminal);
        putc_unlocked(i + 1 < shape->count ? ',' : '\n', job->out);
    }
    for (const value *row = NULL; done && (row = render_next(job)) != NULL;) {
        for (int i = 0; done && i < shape->count; i++) {
            if (row[i].kind == VALUE_TEXT) {
                done = write_text(job->out, row[i].text, is_terminal);
            } else if (row[i].kind != VALUE_NULL) {
                fputs(units_raw(row[i]).text, job->out);
            }
            putc_unlocked(i + 1 < shape->count ? ',' : '\n', job->out);
        }
    }
    return done;
}
