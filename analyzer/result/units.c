#include "analyzer/result/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

figure_text units_raw(value figure) {
    figure_text made;
    if (figure.kind == VALUE_BOOLEAN) {
        snprintf(made.text, sizeof made.text, "%s", figure.integer ? "true" : "false");
    } else if (figure.kind == VALUE_INTEGER) {
        snprintf(made.text, sizeof made.text, "%lld", (long long)figure.integer);
    } else {
        int digits = 15;
        do {
            snprintf(made.text, sizeof made.text, "%.*g", digits++, figure.real);
        } while (digits <= 17 && strtod(made.text, NULL) != figure.real);
    }
    return made;
}

/* Three significant digits, after dividing by `step` for each prefix passed. */
static figure_text scale(double number, double step, const char *const *prefixes, const char *unit,
                         const char *suffix) {
    bool is_whole = number == floor(number) && fabs(number) < step;
    while (fabs(number) >= step - 0.5 && prefixes[1] != NULL) {
        number = copysign(fmax(fabs(number) / step, 1), number);
        prefixes++;
    }
    double size = fabs(number);
    int decimals = is_whole ? 0 : (size < 99.95) + (size < 9.995);
    const char *space = prefixes[0][0] || unit[0] ? " " : "";
    figure_text made;
    snprintf(made.text, sizeof made.text,
             (size < 1 && !is_whole) || size >= 1e15 ? "%.*g%s%s%.16s%s" : "%.*f%s%s%.16s%s",
             (size < 1 && !is_whole) || size >= 1e15 ? 3 : decimals, number, space, prefixes[0],
             unit, suffix);
    return made;
}

figure_text units_scaled(value figure, value_type type, const char *unit) {
    static const char *const of_time[] = {"n", "µ", "m", "", NULL};
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL};
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    double number = value_as_double(figure);
    figure_text made;
    if (type == TYPE_BOOLEAN || figure.kind == VALUE_BOOLEAN) {
        snprintf(made.text, sizeof made.text, "%s", number != 0 ? "yes" : "no");
        return made;
    }
    switch (type) {
    case TYPE_DURATION:
        return scale(number, 1000, of_time, "s", "");
    case TYPE_TIME:
        snprintf(made.text, sizeof made.text, "%.6f s", number / 1e9);
        return made;
    case TYPE_BYTES:
        return scale(number, 1024, binary, "B", "");
    case TYPE_RATIO:
        snprintf(made.text, sizeof made.text,
                 number != 0 && fabs(number) < 0.001 ? "%.1g%%" : "%.1f%%", 100 * number);
        return made;
    case TYPE_RATE:
        return scale(number, 1000, decimal, unit ? unit : "", "/s");
    case TYPE_NUMBER:
        return scale(number, 1000, decimal, unit ? unit : "", "");
    case TYPE_INTEGER:
        if (figure.kind == VALUE_REAL) {
            snprintf(made.text, sizeof made.text, fabs(number) < 1e4 ? "%.4g" : "%.0f", number);
            return made;
        }
        return units_raw(figure);
    default:
        return units_raw(figure);
    }
}
