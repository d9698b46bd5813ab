/* Rows with each column cut to the bytes in which its values differ. That takes far less time than
 * the writing to a temporary file that it spares. */
#ifndef WARPLOG_ANALYZER_OPERATORS_NARROW_H
#define WARPLOG_ANALYZER_OPERATORS_NARROW_H

#include "schema/tables.h"

#include <stddef.h>

/* The narrow form takes at most this more than the rows. */
enum {
    NARROW_SLACK = 1024
};

/* Returns the number of bytes. */
size_t narrow_rows(const cell *rows, size_t count, size_t width, unsigned char *out);
void widen_rows(const unsigned char *in, size_t count, size_t width, cell *rows);

#endif
