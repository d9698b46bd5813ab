/* Puts any number of records in order of time, in bounded memory: sorted runs go to a nameless
 * temporary file and are merged as they are read back. All zero is empty.
 *
 *     record_sorter_add(&sorter, &item, &error);
 *     record_sorter_visit(&sorter, visit, context, &error);
 */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_SORTER_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_SORTER_H

#include "base/array.h"
#include "base/failure.h"

#include <stdint.h>
#include <stdio.h>

enum {
    SORTER_RUN_RECORDS = 1 << 17
};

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
    ARRAY(event_record) newest; /* always has the last that was added */
    FILE *runs;
    size_t run_count;
} record_sorter;

typedef bool record_visitor(void *context, const event_record *record, failure *error);

bool record_sorter_add(record_sorter *sorter, const event_record *record, failure *error);
/* May be called more than once. Stops when `visit` fails. */
bool record_sorter_visit(record_sorter *sorter, record_visitor *visit, void *context,
                         failure *error);
void record_sorter_free(record_sorter *sorter);

#endif
