/* An importer reads another tool's file into a store. Each is a file or folder here and a line in
 * the list of importers. */
#ifndef WARPLOG_ANALYZER_IMPORT_IMPORTER_H
#define WARPLOG_ANALYZER_IMPORT_IMPORTER_H

#include "store/store.h"

typedef struct import_job import_job;

typedef struct {
    const char *source; /* the trace's `source` in `meta` */
    /* Decides by content. `head` is the file's first bytes, after gunzipping if it is gzipped. */
    bool (*recognises)(const char *path, const unsigned char *head, size_t length);
    /* Adds the rows. The caller creates and finishes the store. */
    bool (*read)(const char *path, store *trace, import_job *job, failure *error);
} importer;

/* Call often. Shows progress on a terminal; false, with the reason, when the import should stop
 * because it was interrupted or the store has failed. */
bool import_progress(import_job *job, double fraction_done, failure *error);

#endif
