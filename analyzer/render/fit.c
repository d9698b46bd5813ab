#include "analyzer/render/fit.h"

#include "analyzer/result/text.h"

#include <string.h>
#include <sys/param.h>

enum {
    SHORTEST_TEXT = 24,
    MOST_ROWS_SIDEWAYS = 3
};

typedef struct {
    int cells, title, title_word;
    bool is_empty;
} extent;

static extent measure(const grid_column *column) {
    extent size = {.cells = 1, .title = text_width(column->title), .is_empty = !column->is_key};
    for (size_t row = 0; row < column->cells.count; row++) {
        int width = text_width(grid_cell(column, row));
        size.cells = MAX(size.cells, width);
        size.is_empty &= column->cells.items[row] == NULL;
    }
    for (const char *word = column->title; *word != '\0';) {
        size_t length = strcspn(word, "_");
        length += word[length] == '_';
        size.title_word = MAX(size.title_word, (int)length);
        word += length;
    }
    return size;
}

static int spare_room(const grid *cells, const int *widths, int screen_width) {
    int spare = screen_width + COLUMN_GAP;
    for (size_t i = 0; i < cells->columns.count; i++) {
        spare -= widths[i] ? widths[i] + COLUMN_GAP : 0;
    }
    return spare;
}

static void narrow(const grid *cells, const extent *sizes, bool break_titles, int *widths) {
    for (size_t i = 0; i < cells->columns.count; i++) {
        int content =
            cells->columns.items[i].is_figure ? sizes[i].cells : MIN(sizes[i].cells, SHORTEST_TEXT);
        int title = break_titles ? sizes[i].title_word : sizes[i].title;
        widths[i] = widths[i] ? MAX(content, title) : 0;
    }
}

/* Shares out what is left: to clipped texts, then to broken titles. */
static void widen(const grid *cells, const extent *sizes, int spare, int *widths) {
    for (int for_titles = 0; for_titles <= 1; for_titles++) {
        for (bool grew = true; grew;) {
            grew = false;
            for (size_t i = 0; spare > 0 && i < cells->columns.count; i++) {
                if (widths[i] > 0 && widths[i] < (for_titles ? sizes[i].title : sizes[i].cells)) {
                    widths[i]++;
                    spare--;
                    grew = true;
                }
            }
        }
    }
}

static void shrink(const grid *cells, const extent *sizes, int screen_width, fitting *fit) {
    int *widths = fit->widths;
    size_t count = cells->columns.count;
    bool has_prose = false;
    for (size_t i = 0; i < count; i++) {
        has_prose |= cells->columns.items[i].is_prose;
    }
    narrow(cells, sizes, false, widths);
    if (spare_room(cells, widths, screen_width) < 0 && cells->rows <= MOST_ROWS_SIDEWAYS &&
        !cells->is_section && !has_prose) {
        fit->is_sideways = true;
        return;
    }
    for (size_t i = count; i-- > 1 && spare_room(cells, widths, screen_width) < 0;) {
        widths[i] = sizes[i].is_empty ? 0 : widths[i];
    }
    if (spare_room(cells, widths, screen_width) < 0) {
        narrow(cells, sizes, true, widths);
    }
    for (size_t i = count; i-- > 2 && spare_room(cells, widths, screen_width) < 0;) {
        fit->dropped += widths[i] > 0;
        widths[i] = 0;
    }
    widen(cells, sizes, spare_room(cells, widths, screen_width), widths);
}

bool fit_grid(const grid *cells, int screen_width, bool wide, fitting *fit) {
    size_t count = cells->columns.count;
    *fit = (fitting){.widths = calloc(count + 1, sizeof *fit->widths)};
    extent *sizes = calloc(count + 1, sizeof *sizes);
    bool done = fit->widths != NULL && sizes != NULL;
    for (size_t i = 0; done && i < count; i++) {
        const grid_column *column = &cells->columns.items[i];
        sizes[i] = measure(column);
        bool is_shown = !column->is_prose && (wide || !column->is_detail);
        fit->widths[i] = is_shown ? MAX(sizes[i].cells, sizes[i].title) : 0;
    }
    if (done && !wide && spare_room(cells, fit->widths, screen_width) < 0) {
        shrink(cells, sizes, screen_width, fit);
    }
    free(sizes);
    return done;
}
