/* Figures as text. */
#ifndef WARPLOG_ANALYZER_RESULT_UNITS_H
#define WARPLOG_ANALYZER_RESULT_UNITS_H

#include "analyzer/result/value.h"

typedef struct {
    char text[64];
} figure_text;

/* For programs: as few digits as read back exactly. `figure` is a boolean or a number. */
figure_text units_raw(value figure);
/* For people: "1.25 ms", "6.83 GiB", "42.1%". `unit` may be NULL. */
figure_text units_scaled(value figure, value_type type, const char *unit);

#endif
