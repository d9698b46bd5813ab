/* A small area chart for each series. A bar is the highest value in its stretch, so no peak hides,
 * and a stretch with no row keeps the last value before it. */
#include "analyzer/render/render.h"
#include "analyzer/result/text.h"
#include "analyzer/result/units.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_SERIES = 4,
    MOST_BARS = 100,
    HEIGHT = 6,
    AXIS_WIDTH = 10
};

typedef struct {
    double highest, last;
    bool is_set;
} bar;

typedef struct {
    int trace, series, x, y;
    int bar_count;
    double first_x, last_x;
    dictionary names;
    bar bars[MOST_SERIES][MOST_BARS];
} chart;

static bool is_point(const chart *drawn, const value *row) {
    return row[drawn->x].kind != VALUE_NULL && row[drawn->x].kind != VALUE_TEXT &&
           row[drawn->y].kind != VALUE_NULL && row[drawn->y].kind != VALUE_TEXT;
}

static const char *label(const value *row, int i, figure_text *room) {
    if (i < 0 || row[i].kind == VALUE_NULL) {
        return "";
    }
    return row[i].kind == VALUE_TEXT ? row[i].text : (*room = units_raw(row[i]), room->text);
}

static bool add_point(chart *drawn, const value *row) {
    char name[256];
    figure_text room;
    int length = snprintf(name, sizeof name, "%.120s%s%.120s", label(row, drawn->trace, &room),
                          drawn->trace < 0 ? "" : " ", label(row, drawn->series, &room));
    int64_t series = drawn->names.ends.count < MOST_SERIES
                         ? dictionary_add(&drawn->names, name, (size_t)length, NULL)
                         : dictionary_find(&drawn->names, name, (size_t)length);
    if (series >= 0) {
        double part = (value_as_double(row[drawn->x]) - drawn->first_x) /
                      fmax(drawn->last_x - drawn->first_x, 1e-9);
        bar *at = &drawn->bars[series][(int)fmin(part * drawn->bar_count, drawn->bar_count - 1)];
        double y = value_as_double(row[drawn->y]);
        *at = (bar){at->is_set ? fmax(at->highest, y) : y, y, true};
    }
    return series >= 0 || drawn->names.ends.count == MOST_SERIES;
}

static void draw(const rendering *job, const chart *drawn, const bar *bars) {
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const result_column *x = &job->rows->shape.columns[drawn->x];
    const result_column *y = &job->rows->shape.columns[drawn->y];
    double top = 0;
    for (int i = 0; i < drawn->bar_count; i++) {
        top = fmax(top, bars[i].highest);
    }
    for (int line = HEIGHT - 1; line >= 0; line--) {
        figure_text mark = {""};
        if (line == HEIGHT - 1) {
            mark = units_scaled(value_real(top), y->type, NULL);
        }
        fprintf(job->out, "%*s%s │", MAX(AXIS_WIDTH - text_width(mark.text), 0), "", mark.text);
        double last = 0;
        for (int i = 0; i < drawn->bar_count; i++) {
            double height = top > 0 ? (bars[i].is_set ? bars[i].highest : last) / top : 0;
            fputs(eighths[(int)fmax(fmin(ceil(height * HEIGHT * 8) - line * 8, 8), 0)], job->out);
            last = bars[i].is_set ? bars[i].last : last;
        }
        fputc('\n', job->out);
    }
    figure_text first = units_scaled(value_real(drawn->first_x), x->type, NULL);
    fprintf(job->out, "%*s%s%*s\n", AXIS_WIDTH + 2, "", first.text,
            drawn->bar_count - text_width(first.text),
            units_scaled(value_real(drawn->last_x), x->type, NULL).text);
}

bool render_chart(const rendering *job, int width) {
    const outline *shape = &job->rows->shape;
    chart drawn = {outline_find(shape, "trace"),
                   outline_find(shape, shape->chart.series),
                   outline_find(shape, shape->chart.x),
                   outline_find(shape, shape->chart.y),
                   MAX(MIN(width - AXIS_WIDTH - 2, MOST_BARS), 24),
                   .first_x = INFINITY,
                   .last_x = -INFINITY};
    rowset_rewind(job->rows);
    for (const value *row = NULL; (row = rowset_next(job->rows)) != NULL;) {
        if (is_point(&drawn, row)) {
            drawn.first_x = fmin(drawn.first_x, value_as_double(row[drawn.x]));
            drawn.last_x = fmax(drawn.last_x, value_as_double(row[drawn.x]));
        }
    }
    rowset_rewind(job->rows);
    bool done = true;
    for (const value *row = NULL; done && (row = rowset_next(job->rows)) != NULL;) {
        done = !is_point(&drawn, row) || add_point(&drawn, row);
    }
    for (size_t i = 0; done && i < drawn.names.ends.count; i++) {
        char *name = text_printable(dictionary_key(&drawn.names, i, NULL));
        done = name != NULL;
        fprintf(job->out, "\n%s%s%s\n", shape->chart.y, done && name[0] ? " of " : "",
                done ? name : "");
        draw(job, &drawn, drawn.bars[i]);
        free(name);
    }
    dictionary_free(&drawn.names);
    return done;
}
