/* Replays every arena of a trace, each in its own order, under the trace's time filters. Memory
 * follows the live blocks, not the events.
 *
 *     replay run = {.options = {.context = &mine, .block_ended = count}, .restart = forget};
 *     bool done = replay_run(&run, opened, error);
 *     for (size_t i = 0; done && i < run.arenas.count; i++) { ...run.arenas.items[i].state... }
 *     replay_free(&run);
 */
#ifndef WARPLOG_ANALYZER_REPLAY_REPLAY_H
#define WARPLOG_ANALYZER_REPLAY_REPLAY_H

#include "analyzer/replay/arena.h"
#include "analyzer/replay/reorder.h"
#include "analyzer/trace/trace.h"
#include "base/map.h"

typedef struct {
    arena_state state;
    reorder_queue queue;
} replay_arena;

typedef struct {
    int64_t process, thread;
    replay_arena *arena;
} replay_track;

typedef struct {
    /* A hook that stops the replay fills in the failure; otherwise it reads "out of memory". */
    arena_options options;
    /* Rows are replayed as they are stored, unless they prove too far out of order. Then this tells
     * the hooks to forget what they saw, and replay starts again on sorted rows. If it is NULL, the
     * rows are sorted from the start. */
    void (*restart)(void *context);
    size_t reorder_rows; /* how many rows may wait for earlier ones; 0 for the default */

    ARRAY(replay_arena) arenas; /* by id */
    ARRAY(replay_track) tracks;
    map track_positions;
} replay;

bool replay_run(replay *run, trace *opened, failure *error);
void replay_free(replay *run);
/* NULL for a track that belongs to no arena. */
const replay_track *replay_find_track(const replay *run, int64_t track);

/* ---- Every allocation that the filters select, in no order ---- */

typedef struct {
    int64_t arena, track, process, thread;
    int64_t start_ns, end_ns; /* the second is null for a block live at the window's end */
    int64_t address, bytes, tag, stack;
} replay_block_row;

typedef struct {
    void *context;
    bool (*add)(void *context, const replay_block_row *block, failure *error);
    void (*restart)(void *context); /* as in `replay` */
} replay_block_sink;

bool replay_blocks(trace *opened, const replay_block_sink *sink, failure *error);
/* The same, and `duration_ns`, as a table of the workspace. Returns its name. */
const char *replay_block_table(trace *opened, failure *error);

#endif
