/* Turns spool records (recorder/spool/records.h) into rows. */
#include "recorder/collector/state.h"

typedef struct {
    collector *running;
    source *process;
    int64_t thread;
    const uint64_t *words;
    uint64_t head; /* a copy, so that its length stays what was checked */
} record;

static int64_t name_of(const record *event, uint64_t name) {
    if (name - 1 < event->process->names.count) {
        return event->process->names.items[name - 1];
    }
    return name ? source_name(event->running, event->process, name) : CELL_NULL;
}

static int64_t time_at(const record *event, size_t word) {
    return note_time(event->running, ticks_to_ns(&event->running->clock, event->words[word]));
}

static track_row plain_track(const record *event) {
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_OTHER;
    track.process = event->process->process;
    track.thread = event->thread;
    return track;
}

/* The entry for this thread and `key`, emptied if it held something else. */
static cached_track *cache_entry(const record *event, uint64_t key) {
    uint64_t mixed = (key + (key >> 29) + (uint64_t)event->thread * 7) % TRACK_CACHE_SIZE;
    cached_track *entry = &event->process->tracks[mixed];
    if (entry->key != key || entry->thread != event->thread) {
        *entry = (cached_track){.thread = event->thread, .key = key};
    }
    return entry;
}

static int64_t range_track(const record *event, uint32_t domain) {
    unsigned kind = head_variant(event->head);
    cached_track *entry = cache_entry(event, (uint64_t)(kind + 1) << 32 | domain);
    if (entry->track == 0) {
        track_row track = plain_track(event);
        track.kind = kind;
        track.domain = name_of(event, domain);
        entry->track = store_track(event->running->trace, &track);
    }
    return entry->track;
}

static int64_t optional_word(const record *event, arena_word word) {
    return word < head_words(event->head) ? (int64_t)event->words[word] : CELL_NULL;
}

static int64_t arena_track(const record *event, const source_arena *arena) {
    cached_track uncached = {0};
    int64_t stream = optional_word(event, ARENA_STREAM);
    cached_track *entry =
        stream == CELL_NULL ? cache_entry(event, head_argument(event->head)) : &uncached;
    if (entry->track == 0) {
        track_row track = plain_track(event);
        track.device = arena->identity.device;
        track.stream = stream;
        track.arena = arena->identity.id;
        entry->track = store_track(event->running->trace, &track);
    }
    return entry->track;
}

static void store_arena_event(const record *event) {
    store *trace = event->running->trace;
    const source_arena *found =
        source_find_arena(event->running, event->process, head_argument(event->head));
    if (found == NULL) {
        store_problem(trace, "dropped events", event->process->process, "their arena was lost", 1);
        return;
    }
    uint64_t first = found->first_sequence;
    arena_row row = ARENA_ROW_EMPTY;
    row.track = arena_track(event, found);
    row.start_ns = time_at(event, ARENA_TICKS);
    row.sequence = (int64_t)(event->words[ARENA_SEQUENCE] - first);
    row.action = head_variant(event->head);
    row.address = optional_word(event, ARENA_ADDRESS);
    row.bytes = optional_word(event, ARENA_BYTES);
    row.detail = optional_word(event, ARENA_DETAIL);
    if (head_words(event->head) > ARENA_LABELS) {
        row.tag = name_of(event, (uint32_t)event->words[ARENA_LABELS]);
        row.stack = name_of(event, event->words[ARENA_LABELS] >> 32);
    }
    if (row.action == ARENA_ACTION_ROLLBACK && row.detail != CELL_NULL) {
        row.detail =
            (uint64_t)row.detail >= first ? (int64_t)((uint64_t)row.detail - first) : CELL_NULL;
    }
    store_append(trace, TABLE_ARENA_ROWS, &row);
}

/* What a push, a start and a mark have in common. Any text follows the `fixed` words. */
static range_row beginning(const record *event, size_t fixed) {
    uint64_t scope = event->words[2];
    size_t words = head_words(event->head);
    range_row row = RANGE_ROW_EMPTY;
    row.track = range_track(event, scope_domain(scope));
    row.start_ns = time_at(event, 1);
    row.name = words > fixed ? name_from_words(event->running, event->words + fixed, words - fixed)
                             : name_of(event, head_argument(event->head));
    if (row.name == CELL_NULL) {
        row.name = store_name(event->running->trace, "(unnamed)");
    }
    row.run = scope_run(scope) ? (int64_t)scope_run(scope) : CELL_NULL;
    return row;
}

static lane *lane_of(const record *event, uint32_t domain) {
    bool is_stage = head_variant(event->head) == TRACK_KIND_STAGE;
    return find_lane(event->running, event->process, event->thread,
                     is_stage ? STAGE_LANE : (int64_t)domain);
}

static void store_push(const record *event) {
    range_row row = beginning(event, 3);
    lane_push(event->running, lane_of(event, scope_domain(event->words[2])), &row);
}

static void store_pop(const record *event) {
    lane_pop(event->running, event->process, lane_of(event, head_argument(event->head)),
             time_at(event, 1));
}

static void store_start(const record *event) {
    span_meet(event->running,
              &(half_span){(int64_t)event->words[3], event->process->process, beginning(event, 4)});
}

static void store_end(const record *event) {
    half_span half = {(int64_t)event->words[2], event->process->process, RANGE_ROW_EMPTY};
    half.row.start_ns = time_at(event, 1);
    span_meet(event->running, &half);
}

static void store_mark(const record *event) {
    range_row range = beginning(event, 3);
    mark_row row = {.track = range.track, .start_ns = range.start_ns, .name = range.name};
    if (is_wanted(event->running, row.start_ns)) {
        store_append(event->running->trace, TABLE_MARK_ROWS, &row);
    }
}

static void report_damage(const record *event) {
    store_problem(event->running->trace, "damaged spool", event->process->process,
                  "records could not be read", 1);
}

/* Reads all of a row's words but its first column, and returns its track. */
static track_row read_row(const record *event, cell *cells) {
    const table_description *table = &schema_tables[head_variant(event->head)];
    for (int column = 1; column <= (int)head_words(event->head) - ROW_COLUMNS; column++) {
        uint64_t word = event->words[ROW_COLUMNS + column - 1];
        bool is_name = column < table->column_count && table->columns[column].role == COLUMN_NAME;
        cells[column].integer = is_name ? name_of(event, word) : (int64_t)word;
    }
    track_row track = plain_track(event);
    int32_t device = (int32_t)head_argument(event->head);
    track.device = device < 0 ? CELL_NULL : device;
    track.stream = (int64_t)event->words[ROW_STREAM];
    if (event->words[ROW_THREAD] != THIS_THREAD) {
        track.thread = (int64_t)event->words[ROW_THREAD];
    }
    return track;
}

/* A graph launch belongs to the window in which the host made it. A profile is a running total. */
static bool is_row_wanted(const collector *running, unsigned table, const cell *cells) {
    const cell *launch = &cells[offsetof(graph_row, launch_ns) / sizeof(cell)];
    const cell *time =
        table == TABLE_GRAPH_ROWS && launch->integer != CELL_NULL ? launch : &cells[START_COLUMN];
    return table == TABLE_PROFILE_ROWS || is_wanted(running, time->integer);
}

static void store_row(const record *event) {
    unsigned table = head_variant(event->head);
    if (table >= TABLE_COUNT || !schema_tables[table].holds_events ||
        head_words(event->head) != ROW_COLUMNS + (size_t)schema_tables[table].column_count - 1) {
        report_damage(event);
        return;
    }
    cell cells[SCHEMA_MAX_COLUMNS] = {0};
    track_row track = read_row(event, cells);
    note_time(event->running, cells[START_COLUMN].integer);
    if (is_row_wanted(event->running, table, cells)) {
        cells[0].integer = store_track(event->running->trace, &track);
        store_append(event->running->trace, (table_id)table, cells);
    }
}

static void store_cupti_row(const record *event) {
    unsigned table = head_variant(event->head);
    spooled_row row;
    if (head_words(event->head) != ROW_COLUMNS + gpu_row_size(table) / sizeof(cell) - 1 ||
        !store_gpu_row(event->running, event->process, (table_id)table, read_row(event, row.cells),
                       &row)) {
        report_damage(event);
    }
}

static void store_thread_name(const record *event) {
    thread_row row = {
        .process = event->process->process,
        .thread =
            event->words[1] == THIS_THREAD ? event->thread : (int64_t)(uint32_t)event->words[1],
        .name = name_of(event, head_argument(event->head)),
    };
    store_append(event->running->trace, TABLE_THREAD_ROWS, &row);
}

static void store_reported_problem(const record *event) {
    problem_row row = {.kind = name_of(event, head_argument(event->head)),
                       .process = event->process->process,
                       .count = (int64_t)event->words[2]};
    row.detail = name_of(event, event->words[1]);
    store_problem_row(event->running->trace, &row);
}

static void store_wait(const record *event) {
    store *trace = event->running->trace;
    track_row track = plain_track(event);
    counter_row row = {.track = store_track(trace, &track), .start_ns = time_at(event, 1)};
    row.name = store_name(trace, "warplog wait (ns)");
    row.value = (double)time_at(event, 2) - (double)row.start_ns;
    store_append(trace, TABLE_COUNTER_ROWS, &row);
    store_problem(trace, "waits for a full spool", event->process->process,
                  "nothing was lost, but the program was slowed", 1);
}

static void restart_thread(const record *event) {
    abandon_thread(event->running, event->process, event->thread);
}

static const struct {
    void (*store)(const record *event);
    size_t least_words;
} kinds[RECORD_KIND_COUNT] = {
    [RECORD_ARENA] = {store_arena_event, ARENA_SEQUENCE + 1},
    [RECORD_PUSH] = {store_push, 3},
    [RECORD_POP] = {store_pop, 2},
    [RECORD_START] = {store_start, 4},
    [RECORD_END] = {store_end, 3},
    [RECORD_MARK] = {store_mark, 3},
    [RECORD_ROW] = {store_row, ROW_COLUMNS},
    [RECORD_THREAD_NAME] = {store_thread_name, 2},
    [RECORD_PROBLEM] = {store_reported_problem, 3},
    [RECORD_WAIT] = {store_wait, 3},
    [RECORD_RESTART] = {restart_thread, 1},
    [RECORD_GPU_ROW] = {store_cupti_row, ROW_COLUMNS},
};

void store_records(collector *running, source *process, int64_t thread, const uint64_t *words,
                   size_t count) {
    record event = {.running = running, .process = process, .thread = (uint32_t)thread};
    for (size_t at = 0; at < count; at += head_words(event.head)) {
        event.words = words + at;
        event.head = words[at];
        unsigned kind = head_kind(event.head);
        if (kind == 0 || kind >= RECORD_KIND_COUNT ||
            head_words(event.head) < kinds[kind].least_words ||
            head_words(event.head) > count - at) {
            report_damage(&event);
            return;
        }
        kinds[kind].store(&event);
    }
}
