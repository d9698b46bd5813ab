/* Ranges with their depth, marks and counters, from records in order of time. */
#include "analyzer/import/chrome/import.h"

enum {
    /* How many begins an async end looks through for one of its own name. */
    NAME_SEARCH_DEPTH = 64
};

/* The ranges that are open on one track. */
typedef struct {
    ARRAY(int64_t) ends;    /* of complete events, the innermost last */
    ARRAY(range_row) begun; /* waiting for their end events */
} open_ranges;

typedef struct {
    range_row row;  /* its track is 0 while the entry is spare */
    int64_t before; /* the place, plus one, of the next entry in its list */
} async_range;

struct host_writer {
    chrome_import *import;
    ARRAY(open_ranges) by_track;
    map async_lists; /* by pairing, the newest first */
    ARRAY(async_range) async;
    int64_t spare_list;
    int64_t unmatched_ends;
};

host_writer *host_writer_create(chrome_import *import) {
    host_writer *writer = calloc(1, sizeof *writer);
    if (writer != NULL) {
        writer->import = import;
    }
    return writer;
}

static int64_t track_of(store *trace, event_lane *lane) {
    if (lane->track == 0) {
        track_row track = TRACK_ROW_EMPTY;
        track.kind = lane->key.kind <= LANE_END ? TRACK_KIND_RANGE : TRACK_KIND_ASYNC_RANGE;
        if (lane->key.kind >= LANE_MARK) {
            track.kind = TRACK_KIND_OTHER;
        }
        track.kind = lane->key.track_kind ? lane->key.track_kind : track.kind;
        track.process = lane->process;
        track.thread = lane->key.tid;
        track.domain = lane->key.detail;
        lane->track = store_track(trace, &track);
    }
    return lane->track;
}

static void write_ended(host_writer *writer, range_row *row, int64_t end_ns) {
    row->duration_ns = end_ns - row->start_ns;
    store_append(writer->import->trace, TABLE_RANGE_ROWS, row);
}

static bool add_nested(host_writer *writer, lane_kind kind, range_row *row, int64_t duration_ns) {
    while (writer->by_track.count <= (size_t)row->track) {
        if (!array_push(&writer->by_track, (open_ranges){0})) {
            return false;
        }
    }
    open_ranges *open = &writer->by_track.items[row->track];
    if (kind == LANE_END) {
        if (open->begun.count == 0) {
            writer->unmatched_ends++;
        } else {
            write_ended(writer, &open->begun.items[--open->begun.count], row->start_ns);
        }
        return true;
    }
    while (open->ends.count > 0 && open->ends.items[open->ends.count - 1] <= row->start_ns) {
        open->ends.count--;
    }
    if (row->depth == CELL_NULL) {
        row->depth = (int64_t)(open->ends.count + open->begun.count);
    }
    if (kind == LANE_BEGIN) {
        return array_push(&open->begun, *row);
    }
    int64_t end = INT64_MAX;
    if (duration_ns != NO_DURATION) {
        row->duration_ns = duration_ns;
        end = row->start_ns + duration_ns;
    }
    store_append(writer->import->trace, TABLE_RANGE_ROWS, row);
    /* Times cut to microseconds can make a range outlast the one around it. */
    int64_t outer_end = open->ends.count ? open->ends.items[open->ends.count - 1] : INT64_MAX;
    return array_push(&open->ends, end < outer_end ? end : outer_end);
}

static bool begin_async(host_writer *writer, int64_t pairing, const range_row *row) {
    if (writer->spare_list == 0) {
        if (!array_push(&writer->async, (async_range){0})) {
            return false;
        }
        writer->spare_list = (int64_t)writer->async.count;
    }
    int64_t *list = map_insert(&writer->async_lists, pairing);
    if (list == NULL) {
        return false;
    }
    int64_t place = writer->spare_list;
    writer->spare_list = writer->async.items[place - 1].before;
    writer->async.items[place - 1] = (async_range){*row, *list};
    *list = place;
    return true;
}

/* Ends the newest begin of that name, else the newest. */
static void end_async(host_writer *writer, int64_t pairing, const range_row *end) {
    int64_t *list = map_find(&writer->async_lists, pairing);
    if (list == NULL) {
        writer->unmatched_ends++;
        return;
    }
    int64_t *link = list;
    for (int steps = 0; writer->async.items[*link - 1].row.name != end->name; steps++) {
        link = &writer->async.items[*link - 1].before;
        if (*link == 0 || steps == NAME_SEARCH_DEPTH) {
            link = list;
            break;
        }
    }
    int64_t place = *link;
    async_range *ended = &writer->async.items[place - 1];
    write_ended(writer, &ended->row, end->start_ns);
    *link = ended->before;
    *ended = (async_range){.before = writer->spare_list};
    writer->spare_list = place;
    if (*list == 0) {
        map_remove(&writer->async_lists, pairing, NULL);
    }
}

bool host_writer_add(host_writer *writer, const event_record *record, failure *error) {
    store *trace = writer->import->trace;
    event_lane *lane = &writer->import->lanes.items[record->lane];
    range_row row = RANGE_ROW_EMPTY;
    row.track = track_of(trace, lane);
    row.start_ns = record->start_ns - writer->import->origin_ns;
    row.name = record->name;
    row.run = record->range.run > 0 ? record->range.run : CELL_NULL;
    row.depth = record->range.level > 0 ? record->range.level - 1 : CELL_NULL;
    switch (lane->key.kind) {
    case LANE_MARK:
        store_append(trace, TABLE_MARK_ROWS, &(mark_row){row.track, row.start_ns, row.name});
        return true;
    case LANE_COUNTER:
        store_append(trace, TABLE_COUNTER_ROWS,
                     &(counter_row){row.track, row.start_ns, row.name, record->value});
        return true;
    case LANE_ASYNC_BEGIN:
        return begin_async(writer, record->range.pairing, &row) || fail_memory(error);
    case LANE_ASYNC_END:
        end_async(writer, record->range.pairing, &row);
        return true;
    default:
        return add_nested(writer, (lane_kind)lane->key.kind, &row, record->duration_ns) ||
               fail_memory(error);
    }
}

void host_writer_close(host_writer *writer) {
    if (writer == NULL) {
        return;
    }
    store *trace = writer->import->trace;
    for (size_t track = 0; track < writer->by_track.count; track++) {
        open_ranges *open = &writer->by_track.items[track];
        for (size_t i = 0; i < open->begun.count; i++) {
            store_append(trace, TABLE_RANGE_ROWS, &open->begun.items[i]);
        }
        array_free(&open->begun);
        array_free(&open->ends);
    }
    for (size_t i = 0; i < writer->async.count; i++) {
        if (writer->async.items[i].row.track != 0) {
            store_append(trace, TABLE_RANGE_ROWS, &writer->async.items[i].row);
        }
    }
    if (writer->unmatched_ends > 0) {
        store_problem(trace, "ends without a begin", CELL_NULL, NULL, writer->unmatched_ends);
    }
    array_free(&writer->by_track);
    array_free(&writer->async);
    map_free(&writer->async_lists);
    free(writer);
}
