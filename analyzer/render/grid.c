#include "analyzer/render/grid.h"

#include "analyzer/result/text.h"
#include "analyzer/result/units.h"
#include "analyzer/result/words.h"

#include <string.h>

static void grid_free(grid *cells) {
    for (size_t i = 0; i < cells->columns.count; i++) {
        grid_column *column = &cells->columns.items[i];
        for (size_t row = 0; row < column->cells.count; row++) {
            free(column->cells.items[row]);
        }
        array_free(&column->cells);
        free(column->title);
    }
    array_free(&cells->columns);
    free(cells->heading);
    *cells = (grid){0};
}

const char *grid_cell(const grid_column *column, size_t row) {
    return row < column->cells.count && column->cells.items[row] ? column->cells.items[row] : "-";
}

/* A type in a row is a type's name, and then perhaps a space and a unit. */
static char *format_cell(const outline *shape, const value *row, int i) {
    if (row[i].kind == VALUE_TEXT || row[i].kind == VALUE_NULL) {
        return text_printable(row[i].kind == VALUE_TEXT ? row[i].text : "");
    }
    result_column column = shape->columns[i];
    int typed_by = outline_find(shape, column.typed_by);
    char type[64];
    if (typed_by >= 0 && row[typed_by].kind == VALUE_TEXT) {
        snprintf(type, sizeof type, "%s", row[typed_by].text);
        char *unit = type;
        int found = words_find(value_type_names, strsep(&unit, " "));
        column.type = found < 0 ? TYPE_ANY : (value_type)found;
        column.unit = unit;
    }
    return text_printable(units_scaled(row[i], column.type, column.unit).text);
}

static bool add_column(grid *cells, char *title, const result_column *like) {
    grid_column column = {title, .is_key = like->key, .is_detail = like->detail,
                          .is_prose = like->prose};
    if (title != NULL && array_push(&cells->columns, column)) {
        return true;
    }
    free(title);
    return false;
}

/* Sets the column's cell in the last row. */
static bool set_cell(grid *cells, size_t at, const outline *shape, const value *row, int i) {
    grid_column *column = &cells->columns.items[at];
    while (column->cells.count < cells->rows) {
        if (!array_push(&column->cells, NULL)) {
            return false;
        }
    }
    if (row[i].kind == VALUE_NULL) {
        column->is_figure |=
            shape->columns[i].type != TYPE_TEXT && shape->columns[i].type != TYPE_ANY;
        return true;
    }
    column->is_figure |= row[i].kind != VALUE_TEXT;
    char **cell = &column->cells.items[cells->rows - 1];
    free(*cell);
    *cell = format_cell(shape, row, i);
    return *cell != NULL;
}

static bool read_plain(const rendering *job, grid *cells) {
    const outline *shape = &job->rows->shape;
    bool done = true;
    for (int i = 0; done && i < shape->count; i++) {
        done = add_column(cells, text_printable(shape->columns[i].name), &shape->columns[i]);
    }
    for (const value *row = NULL; done && (row = rowset_next(job->rows)) != NULL;) {
        if (job->most_rows > 0 && cells->rows == job->most_rows) {
            cells->rows_left_out++;
            continue;
        }
        cells->rows++;
        for (size_t i = 0; done && i < cells->columns.count; i++) {
            done = set_cell(cells, i, shape, row, (int)i);
        }
    }
    return done;
}

/* The places of a pivot's columns, and the texts of the current row in them. */
typedef struct {
    int trace, section, row, column, value;
    char *trace_text, *section_text, *row_text, *column_text;
} pivot_reader;

static bool starts_section(const grid *cells, const pivot_reader *at) {
    return cells->columns.count == 0 ||
           strcmp(cells->columns.items[0].title, at->section_text) != 0 ||
           (cells->heading != NULL && strcmp(cells->heading, at->trace_text) != 0);
}

static bool place_cell(grid *cells, const outline *shape, const value *row,
                       const pivot_reader *at) {
    if (cells->columns.count == 0) {
        cells->is_section = true;
        if ((at->trace >= 0 && (cells->heading = strdup(at->trace_text)) == NULL) ||
            !add_column(cells, strdup(at->section_text), &shape->columns[at->row])) {
            return false;
        }
    }
    size_t place = 1;
    while (place < cells->columns.count &&
           strcmp(cells->columns.items[place].title, at->column_text) != 0) {
        place++;
    }
    if (place == cells->columns.count &&
        !add_column(cells, strdup(at->column_text), &shape->columns[at->value])) {
        return false;
    }
    if (cells->rows == 0 || cells->columns.items[place].cells.count == cells->rows ||
        strcmp(grid_cell(&cells->columns.items[0], cells->rows - 1),
               row[at->row].kind == VALUE_NULL ? "-" : at->row_text) != 0) {
        cells->rows++;
    }
    return set_cell(cells, 0, shape, row, at->row) && set_cell(cells, place, shape, row, at->value);
}

bool grid_read(const rendering *job, bool (*show)(const rendering *, grid *, bool)) {
    const outline *shape = &job->rows->shape;
    grid cells = {0};
    bool is_first = true;
    bool done = shape->pivot.section != NULL || read_plain(job, &cells);
    pivot_reader at = {.trace = outline_find(shape, "trace"),
                       .section = outline_find(shape, shape->pivot.section),
                       .row = outline_find(shape, shape->pivot.row),
                       .column = outline_find(shape, shape->pivot.column),
                       .value = outline_find(shape, shape->pivot.value)};
    for (const value *row = NULL; done && (row = rowset_next(job->rows)) != NULL;) {
        at.trace_text = at.trace >= 0 ? format_cell(shape, row, at.trace) : strdup("");
        at.section_text = format_cell(shape, row, at.section);
        at.row_text = format_cell(shape, row, at.row);
        at.column_text = format_cell(shape, row, at.column);
        done = at.trace_text && at.section_text && at.row_text && at.column_text;
        if (done && cells.rows > 0 && starts_section(&cells, &at)) {
            done = show(job, &cells, is_first);
            is_first = false;
            grid_free(&cells);
        }
        done = done && place_cell(&cells, shape, row, &at);
        free(at.trace_text);
        free(at.section_text);
        free(at.row_text);
        free(at.column_text);
    }
    failure unreported; /* the caller checks the rows again */
    done = done && (!rowset_check(job->rows, &unreported) || show(job, &cells, is_first));
    grid_free(&cells);
    return done;
}
