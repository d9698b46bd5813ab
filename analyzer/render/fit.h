/* Decides how a grid fits a screen. In turn it clips long texts, drops columns that are all null,
 * turns a grid of few rows on its side, breaks titles after underscores, and drops the last
 * columns.
 */
#ifndef WARPLOG_ANALYZER_RENDER_FIT_H
#define WARPLOG_ANALYZER_RENDER_FIT_H

#include "analyzer/render/grid.h"

enum {
    COLUMN_GAP = 2
};

typedef struct {
    int *widths; /* for each column, or 0 where it is not shown */
    int dropped; /* columns that had no room */
    bool is_sideways;
} fitting;

/* False when out of memory. The caller frees `widths`. */
bool fit_grid(const grid *cells, int screen_width, bool wide, fitting *fit);

#endif
