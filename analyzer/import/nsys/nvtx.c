/* NVTX ranges and marks. The export has no depths, so they are worked out from the times. */
#include "analyzer/import/nsys/reader.h"

#include "base/array.h"

enum {
    GLOBAL_TID = 2,
    KIND, /* of track; 'other' for a mark */
    DOMAIN,
    TEXT,
    TEXT_ID
};

typedef struct {
    int64_t track;
    ARRAY(int64_t) ends; /* of the ranges around the latest one, outermost first */
} nesting;

static int64_t enter(nsys_reader *reader, nesting *around, const range_row *range) {
    int64_t end =
        range->duration_ns == CELL_NULL ? INT64_MAX : range->start_ns + range->duration_ns;
    if (around->track != range->track) {
        around->track = range->track;
        around->ends.count = 0;
    }
    while (around->ends.count > 0) {
        int64_t outer_end = around->ends.items[around->ends.count - 1];
        if (outer_end >= end && outer_end > range->start_ns) {
            break;
        }
        around->ends.count--;
    }
    int64_t depth = (int64_t)around->ends.count;
    if (!array_push(&around->ends, end)) {
        nsys_fail_memory(reader);
    }
    return depth;
}

static int64_t event_name(nsys_reader *reader, sqlite3_stmt *row) {
    int64_t name = nsys_string_name(reader, nsys_integer(row, TEXT_ID));
    if (name == CELL_NULL) {
        name = nsys_text_name(reader, row, TEXT);
    }
    return name == CELL_NULL ? store_name(reader->trace, "") : name;
}

static void add_event(nsys_reader *reader, sqlite3_stmt *row, void *around) {
    range_row range = RANGE_ROW_EMPTY;
    if (!nsys_interval(reader, row, true, &range.start_ns, &range.duration_ns)) {
        return;
    }
    track_row track = nsys_thread_track(reader, nsys_integer(row, GLOBAL_TID));
    track.kind = nsys_integer(row, KIND);
    track.domain = nsys_text_name(reader, row, DOMAIN);
    range.track = store_track(reader->trace, &track);
    range.name = event_name(reader, row);
    if (track.kind == TRACK_KIND_OTHER) {
        store_append(reader->trace, TABLE_MARK_ROWS,
                     &(mark_row){range.track, range.start_ns, range.name});
        return;
    }
    if (track.kind == TRACK_KIND_RANGE) {
        range.depth = enter(reader, around, &range);
    }
    store_append(reader->trace, TABLE_RANGE_ROWS, &range);
}

bool nsys_read_nvtx(nsys_reader *reader) {
    nesting around = {0};
    nsys_each_row(reader, "nvtx.sql", add_event, &around);
    array_free(&around.ends);
    return !reader->failed;
}
