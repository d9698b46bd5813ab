/* Turns the frames of a recorded call stack into source lines, with elfutils' libdw. */
#ifndef WARPLOG_RECORDER_COLLECTOR_SYMBOLS_H
#define WARPLOG_RECORDER_COLLECTOR_SYMBOLS_H

#include "base/array.h"
#include "base/dictionary.h"

/* All zero is fresh. */
typedef struct {
    dictionary paths, frames;
    ARRAY(struct symbol_file) files; /* by number in `paths` */
    ARRAY(char *) lines;             /* by number in `frames` */
} symbolizer;

/* `stack` has a line of "FILE+0xOFFSET" per frame. The result, to be freed, has "SOURCE:LINE
 * FUNCTION" as far as that is known, and leaves out the frames of CUDA and NVTX at its inner end.
 * NULL when out of memory. */
char *symbolize_stack(symbolizer *self, const char *stack);
void symbolizer_free(symbolizer *self);

/* To be freed. NULL unless the symbol is one of C++. */
char *demangle(const char *symbol);

#endif
