/* What Kineto's names for categories, copies and waits mean, across its versions and back ends. */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_VOCABULARY_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_VOCABULARY_H

#include "analyzer/import/chrome/fields.h"

typedef enum {
    ACTIVITY_HOST,
    ACTIVITY_PYTHON,
    ACTIVITY_CALL,
    ACTIVITY_KERNEL,
    ACTIVITY_COPY,
    ACTIVITY_MEMSET,
    ACTIVITY_WAIT,
    ACTIVITY_OWN_RANGE, /* these two are written by `warplog export` */
    ACTIVITY_OWN_GRAPH,
    ACTIVITY_IGNORED /* the profiler's own spans, and annotations drawn over GPU streams */
} activity_kind;

activity_kind kineto_activity(const field_set *event);

/* The name that every source gives such a copy, or NULL where `name` tells no direction. */
const char *kineto_copy_name(text_view name);
/* 1, 0, or CELL_NULL where the name doesn't tell. */
int64_t kineto_copy_is_pageable(text_view name);
/* Whether no rank leaves a collective of that name before all have entered it. */
bool kineto_collective_joins_all(text_view name);
/* A WAIT_KIND_, or CELL_NULL. */
int64_t kineto_wait_kind(text_view name);

#endif
