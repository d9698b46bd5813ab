#include "analyzer/import/chrome/sorter.h"

#include "analyzer/operators/sort.h"

#include <string.h>

enum {
    BUDGET_BYTES = 32 << 20,
    RECORDS_BETWEEN_CHECKS = 4096,
    /* As a row, a record is sorted by its start, and then downwards by its duration. */
    RECORD_CELLS = sizeof(event_record) / sizeof(cell),
    KEY_CELLS = 2,
    DESCENDING_KEYS = 1 << 1
};

static bool pass_on_newest(record_sorter *records, failure *error) {
    sorter_add(records->sorted, 0, (const cell *)&records->newest, 1);
    return spill_check(records->pool, error);
}

static bool start(record_sorter *records, failure *error) {
    records->pool = spill_create(BUDGET_BYTES);
    if (records->pool == NULL) {
        return fail_memory(error);
    }
    records->sorted = sorter_create(records->pool, RECORD_CELLS, KEY_CELLS, DESCENDING_KEYS, error);
    return records->sorted != NULL;
}

bool record_sorter_add(record_sorter *records, const event_record *record, failure *error) {
    bool ok = records->sorted ? pass_on_newest(records, error) : start(records, error);
    records->newest = *record;
    return ok;
}

bool record_sorter_drain(record_sorter *records, import_job *job, record_visitor *visit,
                         void *context, failure *error) {
    if (records->sorted == NULL) {
        return true;
    }
    bool ok = pass_on_newest(records, error);
    size_t count = 0;
    for (const cell *row; ok && (row = sorter_next(records->sorted));) {
        event_record record;
        memcpy(&record, row, sizeof record);
        ok = visit(context, &record, error) &&
             (++count % RECORDS_BETWEEN_CHECKS != 0 || import_progress(job, 1, error));
    }
    return ok && spill_check(records->pool, error);
}

void record_sorter_free(record_sorter *records) {
    sorter_destroy(records->sorted);
    spill_destroy(records->pool);
}
