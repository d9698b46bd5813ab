/* Text for a terminal, which must never take a name for a command. */
#ifndef WARPLOG_ANALYZER_RESULT_TEXT_H
#define WARPLOG_ANALYZER_RESULT_TEXT_H

#include <stddef.h>
#include <stdio.h>

/* A copy to free, with escapes such as \n and \x1b for what doesn't print. NULL without memory. */
char *text_printable(const char *text);
/* Prints "warplog: ", the label and the text, as one line on stderr. */
void text_tell(const char *label, const char *text);

/* The rest take printable text, and count in columns of the screen. */
int text_width(const char *text);
/* The length in bytes of the longest start that fits. */
size_t text_prefix(const char *text, int width);
/* Writes at most `width` columns, leaving out part of the middle. Returns the columns written. */
int text_write_clipped(FILE *out, const char *text, int width);
/* Writes whole lines, broken between words. */
void text_write_wrapped(FILE *out, const char *text, int indent, int width);

#endif
