/* A result as printable texts with scaled units, for the formats that people read. */
#ifndef WARPLOG_ANALYZER_RENDER_GRID_H
#define WARPLOG_ANALYZER_RENDER_GRID_H

#include "analyzer/render/render.h"

typedef struct {
    char *title;
    ARRAY(char *) cells; /* NULL for null; may end before the last row */
    bool is_figure, is_key, is_detail, is_prose;
} grid_column;

typedef struct {
    char *heading; /* or NULL */
    ARRAY(grid_column) columns;
    size_t rows, rows_left_out;
    bool is_section;
} grid;

/* Hands `show` the one grid of the result, or each section of a pivoted one. */
bool grid_read(const rendering *job,
               bool (*show)(const rendering *job, grid *cells, bool is_first));

/* "-" for null. */
const char *grid_cell(const grid_column *column, size_t row);

#endif
