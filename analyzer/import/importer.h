/* An importer reads another tool's file into a store. Each is a file or folder here and a line in
 * the list below. */
#ifndef WARPLOG_ANALYZER_IMPORT_IMPORTER_H
#define WARPLOG_ANALYZER_IMPORT_IMPORTER_H

#include "store/store.h"

enum {
    IMPORT_HEAD_BYTES = 4096
};

typedef struct import_job import_job;

typedef struct {
    const char *source; /* the trace's `source` in `meta` */
    /* Decides by content. `head` is the file's first bytes, after gunzipping if it is gzipped. */
    bool (*recognises)(const char *path, const unsigned char *head, size_t length);
    /* Adds the rows. The caller creates and finishes the store. */
    bool (*read)(const char *path, store *trace, import_job *job, failure *error);
} importer;

/* IMPORTER(x) names `const importer x_importer`. They are asked in this order. */
// clang-format off
#define IMPORTERS(IMPORTER) \
    IMPORTER(nsys_export) \
    IMPORTER(nsys_report) \
    IMPORTER(chrome) \
    IMPORTER(snapshot) \
    /* end of the list */
// clang-format on

#define DECLARE_IMPORTER(name) extern const importer name##_importer;
IMPORTERS(DECLARE_IMPORTER)
#undef DECLARE_IMPORTER

/* Call often. Shows progress on a terminal; false, with the reason, when the import should stop
 * because it was interrupted or the store has failed. */
bool import_progress(import_job *job, double fraction_done, failure *error);

/* Reads the input's next bytes, gunzipped, and calls import_progress. `*length` is 0 at the end. A
 * gzip stream that is cut off just ends, after which import_was_cut_off is true. */
bool import_read(import_job *job, void *buffer, size_t capacity, size_t *length, failure *error);
bool import_was_cut_off(import_job *job);
bool import_is_gzipped(import_job *job);

#endif
