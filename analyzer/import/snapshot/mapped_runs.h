/* The stretches of an expandable segment's addresses that have memory behind them. A stretch grows,
 * shrinks, joins its neighbour or splits as pages are mapped and unmapped. All zero is empty. */
#ifndef WARPLOG_ANALYZER_IMPORT_SNAPSHOT_MAPPED_RUNS_H
#define WARPLOG_ANALYZER_IMPORT_SNAPSHOT_MAPPED_RUNS_H

#include "base/array.h"
#include "base/failure.h"

#include <stdint.h>

typedef struct {
    int64_t start, end;
} mapped_run;

typedef struct {
    ARRAY(mapped_run) runs; /* in order of address; none touches the next */
    /* May be NULL. Hears each change as an ARENA_ACTION_RESERVE, _RESIZE or _RELEASE, in an order
     * that never has two segments overlap. */
    void (*on_change)(void *context, int64_t action, int64_t address, int64_t bytes);
    void *context;
} mapped_runs;

bool mapped_runs_map(mapped_runs *mapped, mapped_run pages, failure *error);
bool mapped_runs_unmap(mapped_runs *mapped, mapped_run pages, failure *error);

#endif
