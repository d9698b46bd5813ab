/* What gather.c and counters.c share. */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_GATHER_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_GATHER_H

#include "analyzer/import/chrome/import.h"
#include "analyzer/import/chrome/vocabulary.h"

/* An event on its way to a sorter. */
typedef struct {
    chrome_import *import;
    const field_set *event;
    text_view name;
    activity_kind activity;
    lane_key lane;
    event_record record;
} draft;

bool submit_draft(draft *item, lane_kind kind, int64_t name, failure *error);
bool gather_counters(draft *item, failure *error);

#endif
