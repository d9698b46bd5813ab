/* Puts any number of records in order of time, in bounded memory. All zero is empty.
 *
 *     record_sorter_add(&records, &item, &error);
 *     record_sorter_drain(&records, job, visit, context, &error);
 *     record_sorter_free(&records);
 */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_SORTER_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_SORTER_H

#include "analyzer/import/importer.h"

/* An event, boiled down. Of two that start together the longer comes first, then the earlier in
 * the file. */
typedef struct {
    int64_t start_ns, duration_ns, position;
    uint32_t lane, name;
    union {
        struct {
            int64_t correlation, shape, graph, node;
        } kernel;
        struct {
            int64_t correlation, bytes, graph, node;
        } copy;
        struct {
            int64_t correlation, kind, event_stream, event_correlation;
        } wait;
        struct {
            int64_t correlation, source, graph;
        } graph;
        struct {
            int64_t correlation, sequence;
        } collective;
        struct {
            int64_t address, bytes, allocated, reserved;
        } memory;
        struct {
            int64_t pairing;    /* equal for an async begin and its end */
            int64_t run, level; /* the depth plus one; each is 0 where the file doesn't tell */
        } range;
        int64_t correlation; /* of a call, or of GPU work */
        double value;
    };
} event_record;

typedef struct {
    struct spill *pool;
    struct sorter *sorted; /* NULL while there are no records */
    event_record newest;   /* may be changed until the next is added */
} record_sorter;

typedef bool record_visitor(void *context, const event_record *record, failure *error);

bool record_sorter_add(record_sorter *records, const event_record *record, failure *error);
/* Hands over each record once. Stops when `visit` or import_progress fails. */
bool record_sorter_drain(record_sorter *records, import_job *job, record_visitor *visit,
                         void *context, failure *error);
void record_sorter_free(record_sorter *records);

#endif
