/* The shape of a result: its columns, and hints for showing it. It owns none of its texts. */
#ifndef WARPLOG_ANALYZER_RESULT_OUTLINE_H
#define WARPLOG_ANALYZER_RESULT_OUTLINE_H

#include "analyzer/result/value.h"

typedef struct {
    const char *name, *help;
    const char *unit; /* of a number or a rate, or NULL */
    value_type type;
    const char *typed_by; /* a column that names this one's type in each row, or NULL */
    bool key;
    bool detail; /* a table shows it on request */
    bool prose;  /* a table shows it below the row */
} result_column;

typedef struct {
    const char *name;
    result_column *columns;
    int count;
    /* Names of columns, or NULL. A table then has a part for each section, where every row of the
     * result gives one cell. */
    struct {
        const char *section, *row, *column, *value;
    } pivot;
    /* Names of columns, or NULL. A terminal then draws y against x, for each series. */
    struct {
        const char *x, *y, *series;
    } chart;
} outline;

/* The column's position, or -1. `name` may be NULL. */
int outline_find(const outline *shape, const char *name);
/* The same, with an error that suggests a column. */
int outline_require(const outline *shape, const char *name, failure *error);

#endif
