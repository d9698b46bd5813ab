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
     * the hooks to forget what they saw, and replay starts again on sorted rows. */
    void (*restart)(void *context);
    /* If set, it gets each event in its arena's order, and none is applied. */
    bool (*divert)(void *context, size_t arena_index, const arena_row *event);
    size_t reorder_rows; /* how many rows may wait for earlier ones; 0 for the default */

    ARRAY(replay_arena) arenas; /* by id */
    ARRAY(replay_track) tracks;
    map track_positions;
    const time_window *window;
    int64_t window_end_ns;
} replay;

bool replay_run(replay *run, trace *opened, failure *error);
void replay_free(replay *run);
/* NULL for a track that belongs to no arena. */
const replay_track *replay_find_track(const replay *run, int64_t track);
replay_arena *replay_find_arena(const replay *run, int64_t id);

/* An arena's place in `arenas`, for what a hook keeps per arena. */
static inline size_t replay_index(const replay *run, const arena_state *arena) {
    return (size_t)((const replay_arena *)arena - run->arenas.items);
}

/* ---- For those that apply the events themselves ---- */

bool replay_load(replay *run, trace *opened, failure *error);
arena_timing replay_timing(const replay *run, int64_t time_ns);
bool replay_finish(replay *run);

#endif
