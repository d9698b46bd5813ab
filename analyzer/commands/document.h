/* What the commands that write one file from one trace share. A module of lua/host gives the text,
 * as rows of one column. The file appears whole or not at all, gzipped if its name ends in .gz. */
#ifndef WARPLOG_ANALYZER_COMMANDS_DOCUMENT_H
#define WARPLOG_ANALYZER_COMMANDS_DOCUMENT_H

#include "base/failure.h"

typedef struct {
    const char *maker;
    const char *usage, *description;
    const char *const *head; /* texts before the rows, then NULL; or NULL */
} document;

/* Runs the whole command, and returns its exit status. */
int document_write(const document *kind, int count, char **arguments, failure *error);

#endif
