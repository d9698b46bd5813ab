/* A replay that its caller drives, with all arenas in step: each in its own order, and merged by
 * time. The first walk of a trace puts the events in that order, and later ones reuse them.
 *
 *     walk mine = {.run.options = {.fragmentation = true}};
 *     bool done = walk_open(&mine, opened, error);
 *     while (done && mine.next != NULL) {
 *         done = walk_step(&mine);
 *         ...mine.event, mine.arena...
 *     }
 *     done = done && walk_finish(&mine, error);
 *     walk_close(&mine);
 */
#ifndef WARPLOG_ANALYZER_REPLAY_TIMELINE_H
#define WARPLOG_ANALYZER_REPLAY_TIMELINE_H

#include "analyzer/operators/relation.h"
#include "analyzer/replay/replay.h"

typedef struct {
    relation events;
    bool is_ready;
    int64_t first_ns, last_ns; /* 0 where there are no events */
    map gone;                  /* see timeline_gone_ns */
    size_t *parents;           /* belongs to analyzer/memory/nesting.c */
} timeline;

void timeline_free(timeline *merged);
/* The first moment after both the end of the arena's process and its last event, from which it
 * holds no memory whatever its state says. CELL_NULL if the process is not known to have ended. */
int64_t timeline_gone_ns(const timeline *merged, size_t arena_index);

typedef struct {
    replay run;
    timeline *merged;
    relation_reader reader;
    const cell *next; /* the event to come, or NULL at the end */

    int64_t position; /* how many events have been applied */
    int64_t now_ns;   /* never runs backwards, though an event's own time may */
    arena_row event;
    arena_state *arena;
} walk;

/* Where it succeeds, `error` is left reading "out of memory", for a step that fails. */
bool walk_open(walk *self, trace *opened, failure *error);
/* These need a `next`. A step is false if a hook stopped it or memory ran out. */
int64_t walk_next_ns(const walk *self);
size_t walk_next_arena(const walk *self);
bool walk_step(walk *self);
/* Applies the remaining events, and finishes every arena. */
bool walk_finish(walk *self, failure *error);
void walk_close(walk *self);

/* From the first event to the last, both included, within the time filters' bounds. */
time_span walk_extent(const walk *self);

#endif
