/* The collector's memory, saved in the transaction of the rows that it describes. Whoever restores
 * it reads on from exactly where those rows end, so each event is stored once. */
#include "recorder/collector/state.h"

#include <string.h>

/* A snapshot is a list of these. Positions and ranges belong to the source before them. */
typedef struct {
    enum {
        SAVED_TOTALS,
        SAVED_SOURCE,
        SAVED_POSITION,
        SAVED_RANGE,
        SAVED_SPAN
    } kind;
    uint32_t number; /* of the source or block */
    union {
        struct {
            int64_t sources_found, latest_ns;
        } totals;
        struct {
            int64_t process;
            uint64_t dropped;
        } source;
        struct {
            uint64_t ticket, words;
        } position;
        struct {
            int64_t thread, domain;
            range_row row;
        } range;
        half_span span;
    };
} saved_item;

typedef ARRAY(saved_item) snapshot;

/* Zeroed, so that no stray memory reaches the trace. */
static saved_item *add_item(collector *running, snapshot *items, unsigned kind, size_t number) {
    static saved_item discarded;
    if (!check_memory(running, array_reserve(items, items->count + 1))) {
        return &discarded;
    }
    saved_item *item = memset(&items->items[items->count++], 0, sizeof *item);
    item->kind = kind;
    item->number = (uint32_t)number;
    return item;
}

static void save_source(collector *running, snapshot *items, const source *process) {
    saved_item *item = add_item(running, items, SAVED_SOURCE, process->number);
    item->source.process = process->process;
    item->source.dropped = process->dropped;
    for (size_t block = 0; block < process->positions.count; block++) {
        if (process->positions.items[block].ticket != 0) {
            item = add_item(running, items, SAVED_POSITION, block);
            item->position.ticket = process->positions.items[block].ticket;
            item->position.words = process->positions.items[block].words;
        }
    }
    for (size_t i = 0; i < process->lanes.count; i++) {
        const lane *nest = &process->lanes.items[i];
        for (size_t depth = 0; depth < nest->open.count; depth++) {
            item = add_item(running, items, SAVED_RANGE, 0);
            item->range.thread = nest->thread;
            item->range.domain = nest->domain;
            item->range.row = nest->open.items[depth];
        }
    }
}

void snapshot_save(collector *running) {
    snapshot items = {0};
    saved_item *totals = add_item(running, &items, SAVED_TOTALS, 0);
    totals->totals.sources_found = running->sources_found;
    totals->totals.latest_ns = running->latest_ns;
    for (size_t i = 0; i < running->sources.count; i++) {
        save_source(running, &items, running->sources.items[i]);
    }
    for (size_t i = 0; i < running->spans.count; i++) {
        add_item(running, &items, SAVED_SPAN, 0)->span = running->spans.items[i];
    }
    store_save_state(running->trace, items.items, items.count * sizeof *items.items);
    array_free(&items);
}

/* Returns false if the item makes no sense. */
static bool restore_detail(collector *running, source *process, saved_item *item) {
    switch (item->kind) {
    case SAVED_TOTALS:
        running->sources_found = item->totals.sources_found;
        running->latest_ns = item->totals.latest_ns;
        return true;
    case SAVED_SPAN:
        span_meet(running, &item->span);
        return true;
    case SAVED_POSITION:
        if (process != NULL && item->number < process->positions.count) {
            process->positions.items[item->number] = (block_position){
                .ticket = item->position.ticket, .words = (uint32_t)item->position.words};
        }
        return process != NULL;
    case SAVED_RANGE:
        if (process != NULL) {
            lane_push(running,
                      find_lane(running, process, (uint32_t)item->range.thread, item->range.domain),
                      &item->range.row);
        }
        return process != NULL;
    default:
        return false;
    }
}

static source *restore_source(collector *running, const saved_item *item, failure *error) {
    source *process = source_add(running, item->number, error);
    if (process != NULL) {
        process->process = item->source.process;
        process->dropped = item->source.dropped;
        if (process->header != NULL) {
            source_count_blocks(running, process);
        }
    }
    return process;
}

bool snapshot_restore(collector *running, failure *error) {
    void *bytes = NULL;
    size_t length = 0;
    bool restored = store_load_state(running->trace, &bytes, &length, error);
    source *process = NULL;
    for (size_t i = 0; restored && i < length / sizeof(saved_item); i++) {
        saved_item *item = (saved_item *)bytes + i;
        if (item->kind == SAVED_SOURCE) {
            process = restore_source(running, item, error);
            restored = process != NULL;
        } else {
            restored = restore_detail(running, process, item) ||
                       fail(error, "the record of where its collector stopped is damaged");
        }
    }
    free(bytes);
    return restored;
}
