#include "analyzer/render/grid.h"
#include "analyzer/result/text.h"

#include <ctype.h>
#include <string.h>

/* An underscore between letters or digits means nothing, so most names stay as they are. */
static void write_escaped(FILE *out, const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        bool in_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        bool starts_link = strncmp(at, "://", 3) == 0 ||
                           (*at == '.' && at - text >= 3 && strncmp(at - 3, "www", 3) == 0);
        if (strchr("\\`*[]<>|&~#$@!", *at) != NULL || (*at == '_' && !in_word) || starts_link) {
            fputc('\\', out);
        }
        fputc(*at, out);
    }
}

typedef enum {
    LINE_TITLES,
    LINE_RULE,
    LINE_CELLS
} line_kind;

static void write_line(const rendering *job, const grid *cells, line_kind kind, size_t row) {
    for (size_t i = 0; i < cells->columns.count; i++) {
        const grid_column *column = &cells->columns.items[i];
        if (column->is_detail && !job->wide) {
            continue;
        }
        fputs("| ", job->out);
        if (kind == LINE_RULE) {
            fputs(column->is_figure ? "--:" : "---", job->out);
        } else {
            write_escaped(job->out, kind == LINE_TITLES ? column->title : grid_cell(column, row));
        }
        fputc(' ', job->out);
    }
    fputs("|\n", job->out);
}

static bool show(const rendering *job, grid *cells, bool is_first) {
    fputs(is_first ? "" : "\n", job->out);
    if (cells->heading != NULL) {
        fputs("### ", job->out);
        write_escaped(job->out, cells->heading);
        fputs("\n\n", job->out);
    }
    if (cells->columns.count > 0) {
        write_line(job, cells, LINE_TITLES, 0);
        write_line(job, cells, LINE_RULE, 0);
    }
    for (size_t row = 0; row < cells->rows; row++) {
        write_line(job, cells, LINE_CELLS, row);
    }
    return true;
}

bool render_markdown(const rendering *job) {
    static const char *const labels[] = {
        [REMARK_WARNING] = "**Warning:**", [REMARK_NOTE] = "Note:"};
    rendering whole = *job;
    whole.most_rows = 0;
    bool done = grid_read(&whole, show);
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) {
        const char *text = NULL;
        for (size_t i = 0; done && (text = remarks_get(job->said, kind, i)) != NULL; i++) {
            char *printable = text_printable(text);
            done = printable != NULL;
            fprintf(job->out, "\n%s ", labels[kind]);
            write_escaped(job->out, done ? printable : "");
            fputc('\n', job->out);
            free(printable);
        }
    }
    return done;
}
