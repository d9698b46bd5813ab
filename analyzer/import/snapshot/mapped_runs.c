#include "analyzer/import/snapshot/mapped_runs.h"

#include "schema/tables.h"

#include <string.h>

enum {
    /* With a gap after each, so many of the smallest pages span 128 GiB. */
    MAX_RUNS = 1 << 15
};

static size_t first_ending_from(const mapped_runs *mapped, int64_t address) {
    size_t low = 0, high = mapped->runs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mapped->runs.items[middle].end < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void announce(const mapped_runs *mapped, int64_t action, mapped_run run) {
    if (mapped->on_change != NULL) {
        mapped->on_change(mapped->context, action, run.start,
                          action == ARENA_ACTION_RELEASE ? CELL_NULL : run.end - run.start);
    }
}

/* Puts `count` runs in place of those from `first` to before `last`. */
static bool replace(mapped_runs *mapped, size_t first, size_t last, const mapped_run *with,
                    size_t count, failure *error) {
    size_t total = mapped->runs.count - (last - first) + count;
    if (total > MAX_RUNS) {
        return fail(error, "the snapshot's expandable segments are in more than %d pieces",
                    MAX_RUNS);
    }
    if (!array_reserve(&mapped->runs, total + 1)) {
        return fail_memory(error);
    }
    mapped_run *runs = mapped->runs.items;
    bool first_stays = first < last && count > 0 && runs[first].start == with[0].start;
    for (size_t i = first + first_stays; i < last; i++) {
        announce(mapped, ARENA_ACTION_RELEASE, runs[i]);
    }
    for (size_t i = 0; i < count; i++) {
        announce(mapped, i == 0 && first_stays ? ARENA_ACTION_RESIZE : ARENA_ACTION_RESERVE,
                 with[i]);
    }
    memmove(runs + first + count, runs + last, (mapped->runs.count - last) * sizeof *runs);
    memcpy(runs + first, with, count * sizeof *runs);
    mapped->runs.count = total;
    return true;
}

bool mapped_runs_map(mapped_runs *mapped, mapped_run pages, failure *error) {
    size_t first = first_ending_from(mapped, pages.start), last = first;
    for (; last < mapped->runs.count && mapped->runs.items[last].start <= pages.end; last++) {
        mapped_run run = mapped->runs.items[last];
        pages.start = run.start < pages.start ? run.start : pages.start;
        pages.end = run.end > pages.end ? run.end : pages.end;
    }
    return replace(mapped, first, last, &pages, 1, error);
}

bool mapped_runs_unmap(mapped_runs *mapped, mapped_run pages, failure *error) {
    size_t first = first_ending_from(mapped, pages.start + 1), last = first;
    mapped_run remains[2];
    size_t count = 0;
    for (; last < mapped->runs.count && mapped->runs.items[last].start < pages.end; last++) {
        mapped_run run = mapped->runs.items[last];
        if (run.start < pages.start) {
            remains[count++] = (mapped_run){run.start, pages.start};
        }
        if (run.end > pages.end) {
            remains[count++] = (mapped_run){pages.end, run.end};
        }
    }
    return replace(mapped, first, last, remains, count, error);
}
