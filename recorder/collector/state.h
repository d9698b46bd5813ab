/* What the collector's files share. */
#ifndef WARPLOG_RECORDER_COLLECTOR_STATE_H
#define WARPLOG_RECORDER_COLLECTOR_STATE_H

#include "base/array.h"
#include "base/map.h"
#include "recorder/collector/collector.h"
#include "recorder/collector/symbols.h"
#include "recorder/spool/layout.h"
#include "recorder/spool/records.h"

/* How much of a block is in the store. It means nothing once the block has another ticket. */
typedef struct {
    uint64_t ticket;
    uint32_t words;
    bool is_spent; /* sealed and read to its end: free it after the next commit */
} block_position;

typedef struct {
    arena_identity_row identity; /* its id is 0 until it is stored */
    uint64_t first_sequence;
} source_arena;

/* The open ranges of one thread in one domain, outermost first. */
typedef struct {
    int64_t thread;
    int64_t domain; /* the process's name for it, or STAGE_LANE */
    int64_t next;   /* the thread's next lane plus one, or 0 */
    ARRAY(range_row) open;
} lane;

#define STAGE_LANE (-1)

typedef struct {
    int64_t thread;
    uint64_t key;
    int64_t track; /* 0 while the entry is empty */
} cached_track;

enum {
    TRACK_CACHE_SIZE = 64
};

/* One recorded process. What it wrote may be torn or wrong, so nothing read from it is trusted. */
typedef struct {
    uint32_t number;
    int64_t process;
    int events_file, names_file;
    spool_header *header; /* NULL if its files are gone */
    bool is_dead;
    bool has_ended; /* it is dead and fully read: remove it after the next commit */

    ARRAY(block_position) positions; /* one per block that is known to have disk space */
    uint64_t dropped;                /* already counted in the store */
    uint64_t defined_bytes;
    ARRAY(int64_t) names; /* the store's id for each of the process's */
    ARRAY(source_arena) arenas;
    ARRAY(lane) lanes;
    map first_lanes; /* thread to lane plus one */
    cached_track tracks[TRACK_CACHE_SIZE];
} source;

/* A start without its end. Or, as threads are read in any order, an end without its start: then
 * the row has no track, and start_ns is when it ended. */
typedef struct {
    int64_t span;
    int64_t process;
    range_row row;
} half_span;

struct collector {
    store *trace;
    char trace_path[PATH_MAX];
    char folder[PATH_MAX];
    spool_control *control;
    int control_file; /* holds the collector's lock */
    int opener;       /* a pidfd of the process that called warplog_open, or -1 */
    /* Copies, which a stray write by a recorded program can't change. */
    tick_clock clock;
    uint32_t block_limit;
    bool is_supervised, is_recovering, has_window;

    finishing_step *before_finish;
    symbolizer symbols;

    ARRAY(source *) sources;
    map source_numbers;
    uint32_t spools_ready; /* as of the last look at the folder */
    int64_t sources_found;
    ARRAY(half_span) spans;
    map span_places; /* span to its place in `spans` */
    int64_t latest_ns;

    bool has_changes; /* since the last commit */
    size_t spent_blocks;
    int64_t committed_at, checked_lives_at, lock_deadline, nap_ns;
    bool is_out_of_memory;
};

/* Notes a failed allocation, after which nothing is committed. Returns `allocated`. */
static inline bool check_memory(collector *running, bool allocated) {
    running->is_out_of_memory |= !allocated;
    return allocated;
}

/* A recovered trace ends at the latest time that was noted. Returns `time_ns`. */
static inline int64_t note_time(collector *running, int64_t time_ns) {
    if (time_ns > running->latest_ns) {
        running->latest_ns = time_ns;
    }
    return time_ns;
}

/* Whether a timing event that starts then is to be stored. */
static inline bool is_wanted(const collector *running, int64_t start_ns) {
    return !running->has_window || capture_is_open(&running->control->capture, start_ns);
}

/* ---- collector.c ---- */

collector *collector_new(failure *error);
/* Takes the spool in `running->folder`. Fails with EAGAIN if another collector has it. */
bool collector_take_spool(collector *running, failure *error);
/* Reads all that is published, committing on the way if there is much. */
bool collector_drain(collector *running, bool check_lives, failure *error);
bool collector_commit(collector *running, failure *error);
bool collector_commit_if_due(collector *running, failure *error);

/* ---- spool_folder.c ---- */

/* Refuses bad options, before an older trace has lost anything to this one. */
bool spool_folder_check(const collector_options *options, failure *error);
/* Makes the folder and its `control`, and sets `running->folder`. */
bool spool_folder_create(collector *running, const collector_options *options, failure *error);
/* Removes a spool's own files and then the folder. */
void spool_folder_remove(const char *folder);

/* ---- calibration.c ---- */

typedef struct {
    uint64_t ticks;
    int64_t monotonic_ns, unix_ns;
    bool is_counter;
} clock_reading;

clock_reading calibration_begin(const char *clock_source);
/* Waits if too little time has passed since `origin` to tell the rate. */
tick_clock calibration_end(const clock_reading *origin);

/* ---- sources.c ---- */

/* Adds the processes that are new, or only some where there are many. */
bool sources_discover(collector *running, bool *has_more, failure *error);
/* Adds a source whose files may be gone. */
source *source_add(collector *running, uint32_t number, failure *error);
bool source_is_alive(const source *process);
/* Frees spent blocks and removes ended sources. Only after a commit. */
void sources_release(collector *running);
void sources_free(collector *running);

/* ---- blocks.c, definitions.c, records.c ---- */

void source_count_blocks(collector *running, source *process);
bool source_drain(collector *running, source *process, failure *error);
void source_read_definitions(collector *running, source *process);
int64_t source_name(collector *running, source *process, uint64_t name);
/* NULL if its definition was lost. */
const source_arena *source_find_arena(collector *running, source *process, uint32_t arena);
/* The name in text that fills `count` words. */
int64_t name_from_words(collector *running, const uint64_t *words, size_t count);
void store_records(collector *running, source *process, int64_t thread, const uint64_t *words,
                   size_t count);

/* ---- gpu_rows.c ---- */

/* Of the row in a RECORD_GPU_ROW, or 0 where the table has none. */
size_t gpu_row_size(unsigned table);
/* False if the row names an arena that is unknown. */
bool store_gpu_row(collector *running, source *process, table_id table, track_row track,
                   spooled_row *row);

/* ---- open_ranges.c ---- */

lane *find_lane(collector *running, source *process, int64_t thread, int64_t domain);
/* The ranges that are open on a thread, in any lane, as the name 'outer/inner'; or CELL_NULL. */
int64_t name_open_ranges(store *trace, const source *process, int64_t thread);
/* Gives the row its depth, unless it has one. */
void lane_push(collector *running, lane *nest, range_row *row);
void lane_pop(collector *running, source *process, lane *nest, int64_t end_ns);
void span_meet(collector *running, const half_span *half);
/* These store what can no longer end, with no duration. */
void abandon_thread(collector *running, source *process, int64_t thread);
void abandon_process(collector *running, source *process);
void abandon_spans(collector *running);
/* Abandons the oldest where very many are open, and forgets lanes that have none. */
void limit_open_ranges(collector *running);
/* Shows what is open to readers of the coming commit. */
void store_open_ranges(collector *running);

/* ---- snapshot.c ---- */

void snapshot_save(collector *running);
bool snapshot_restore(collector *running, failure *error);

#endif
