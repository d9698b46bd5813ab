#include "analyzer/render/fit.h"
#include "analyzer/result/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum {
    WIDTH_OF_A_FILE = 120,
    PROSE_INDENT = 4,
    SCREEN_LINES = 30
};

/* Sections have blank lines between them only if they then still fit a screen. */
typedef struct {
    rendering job; /* first, so that a callback can get from it to the rest */
    size_t *spaced_lines;
} table_job;

static bool count_lines(const rendering *job, grid *cells, bool is_first) {
    (void)is_first;
    *((const table_job *)job)->spaced_lines += cells->rows + 2;
    return true;
}

static int screen_width(FILE *out) {
    struct winsize size;
    const char *columns = getenv("COLUMNS");
    long given = columns ? strtol(columns, NULL, 10) : 0;
    if (given > 0) {
        return (int)MIN(given, 10000);
    }
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                     : WIDTH_OF_A_FILE;
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void write_cell(FILE *out, const char *text, int width, bool to_right, int *owed) {
    int padding = to_right ? MAX(width - text_width(text), 0) : 0;
    if (text[0] == '\0') {
        *owed += width + COLUMN_GAP;
        return;
    }
    fprintf(out, "%*s", *owed + padding, "");
    *owed = width - padding - text_write_clipped(out, text, width) + COLUMN_GAP;
}

/* Copies a line of a title that is broken to fit. Returns how many lines it has. */
static int title_line(const char *title, int width, int wanted, char *line, size_t size) {
    int count = 0;
    line[0] = '\0';
    while (*title != '\0') {
        size_t length = text_prefix(title, width);
        const char *joint = title[length] != '\0' ? memrchr(title, '_', length) : NULL;
        length = joint ? (size_t)(joint + 1 - title) : MAX(length, 1);
        if (count++ == wanted) {
            snprintf(line, size, "%.*s", (int)length, title);
        }
        title += length;
    }
    return count;
}

static void write_titles(FILE *out, const grid *cells, const int *widths) {
    char line[1024];
    int height = 0;
    for (size_t i = 0; i < cells->columns.count; i++) {
        int lines =
            widths[i] ? title_line(cells->columns.items[i].title, widths[i], -1, line, 1) : 0;
        height = MAX(height, lines);
    }
    for (int left = height; left > 0; left--) {
        int owed = 0;
        for (size_t i = 0; i < cells->columns.count; i++) {
            const grid_column *column = &cells->columns.items[i];
            if (widths[i] > 0) {
                int lines = title_line(column->title, widths[i], -1, line, sizeof line);
                title_line(column->title, widths[i], lines - left, line, sizeof line);
                write_cell(out, line, widths[i], column->is_figure, &owed);
            }
        }
        fputc('\n', out);
    }
}

static void write_row(const rendering *job, const grid *cells, const int *widths, size_t row) {
    int owed = 0;
    for (size_t i = 0; i < cells->columns.count; i++) {
        const grid_column *column = &cells->columns.items[i];
        if (widths[i] > 0) {
            int indent = cells->is_section && i == 0 ? COLUMN_GAP : 0;
            owed += indent;
            write_cell(job->out, grid_cell(column, row), widths[i] - indent, column->is_figure,
                       &owed);
        }
    }
    fputc('\n', job->out);
    for (size_t i = 0; i < cells->columns.count; i++) {
        const grid_column *column = &cells->columns.items[i];
        if (column->is_prose && (job->wide || !column->is_detail) && row < column->cells.count &&
            column->cells.items[row] != NULL) {
            text_write_wrapped(job->out, grid_cell(column, row), PROSE_INDENT,
                               screen_width(job->out));
        }
    }
}

/* A line for each column, since there is then room for all. */
static void write_sideways(FILE *out, const grid *cells) {
    int title_width = 0;
    int width = 0;
    for (size_t i = 0; i < cells->columns.count; i++) {
        const grid_column *column = &cells->columns.items[i];
        title_width = MAX(title_width, text_width(column->title));
        for (size_t row = 0; row < cells->rows; row++) {
            width = MAX(width, text_width(grid_cell(column, row)));
        }
    }
    int room = (screen_width(out) - title_width) / (int)cells->rows - COLUMN_GAP;
    width = MIN(width, MAX(room, 12));
    for (size_t i = 0; i < cells->columns.count; i++) {
        int owed = 0;
        write_cell(out, cells->columns.items[i].title, title_width, false, &owed);
        for (size_t row = 0; row < cells->rows; row++) {
            write_cell(out, grid_cell(&cells->columns.items[i], row), width, width <= 24, &owed);
        }
        fputc('\n', out);
    }
}

static void write_footer(FILE *out, const grid *cells, const fitting *fit) {
    if (cells->rows_left_out > 0) {
        fprintf(out, "… %zu more row%s (--top N, or --top 0 for all)\n", cells->rows_left_out,
                cells->rows_left_out == 1 ? "" : "s");
    }
    if (fit->dropped > 0 && !cells->is_section) {
        fprintf(out, "… %d more column%s (--wide for all)\n", fit->dropped,
                fit->dropped == 1 ? "" : "s");
    }
}

static bool show(const rendering *job, grid *cells, bool is_first) {
    if (cells->rows == 0) {
        fputs(remarks_get(job->said, REMARK_NOTE, 0) ? "" : "No rows.\n", job->out);
        return true;
    }
    int indent = cells->is_section ? COLUMN_GAP : 0;
    fitting fit;
    bool done = fit_grid(cells, screen_width(job->out) - indent, job->wide, &fit);
    bool is_tight = *((const table_job *)job)->spaced_lines > SCREEN_LINES && !cells->heading;
    fputs(is_first || is_tight ? "" : "\n", job->out);
    if (cells->heading != NULL) {
        fprintf(job->out, "%s\n", cells->heading);
    }
    if (done && fit.is_sideways) {
        write_sideways(job->out, cells);
    } else if (done) {
        fit.widths[0] += indent;
        write_titles(job->out, cells, fit.widths);
        for (size_t row = 0; row < cells->rows; row++) {
            write_row(job, cells, fit.widths, row);
        }
    }
    write_footer(job->out, cells, &fit);
    free(fit.widths);
    return done;
}

bool render_table(const rendering *job) {
    table_job table = {*job, &(size_t){1}}; /* a note follows */
    bool done = true;
    if (job->rows->shape.pivot.section != NULL) {
        done = grid_read(&table.job, count_lines);
        rowset_rewind(job->rows);
    }
    done = done && grid_read(&table.job, show);
    if (done && job->rows->shape.chart.x != NULL) {
        done = render_chart(job, screen_width(job->out));
    }
    const char *note = NULL;
    for (size_t i = 0; done && (note = remarks_get(job->said, REMARK_NOTE, i)) != NULL; i++) {
        char *printable = text_printable(note);
        done = printable != NULL;
        fputs(i == 0 && job->rows->has_had_rows ? "\n" : "", job->out);
        text_write_wrapped(job->out, done ? printable : "", 0, screen_width(job->out));
        free(printable);
    }
    return done;
}
