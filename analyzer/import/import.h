/* Turns other tools' files into traces. The input is only read. */
#ifndef WARPLOG_ANALYZER_IMPORT_IMPORT_H
#define WARPLOG_ANALYZER_IMPORT_IMPORT_H

#include "store/store.h"

typedef struct {
    bool overwrite, packed;
} import_options;

/* Whether the content is of a kind that an importer reads. False for a warplog trace, and for a
 * file that can't be read. */
bool import_recognises(const char *path);

/* The output appears whole or not at all. */
bool import_file(const char *path, const char *output, import_options options, failure *error);

/* Adds the file's rows to a store, which the caller finishes. */
bool import_into(const char *path, store *trace, failure *error);

/* Makes every import stop and fail. Safe in a signal handler. */
void import_interrupt(void);

#endif
