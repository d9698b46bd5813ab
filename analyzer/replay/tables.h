/* Replay's figures as SQL tables: arena_figures, free_space_figures, cycle_figures and
 * arena_problems (docs/replay.md). The first read replays the trace, and later reads share the
 * result; only the second and third table pay for free regions. */
#ifndef WARPLOG_ANALYZER_REPLAY_TABLES_H
#define WARPLOG_ANALYZER_REPLAY_TABLES_H

#include "analyzer/replay/timeline.h"

typedef struct replay_tables replay_tables;

/* Adds the tables to the trace's connection, and replay's problems to its `problems` view. */
replay_tables *replay_tables_attach(trace *opened, failure *error);
/* Only after that connection is closed. */
void replay_tables_destroy(replay_tables *tables);

/* Where the trace keeps its timeline, which is empty until the first walk. */
timeline *replay_tables_timeline(replay_tables *tables);

/* Whether a replay has run, so that `problems` costs none. */
bool replay_tables_are_ready(const replay_tables *tables);
/* Keeps the figures of a replay that ran for another purpose, to save running one. */
void replay_tables_offer(replay_tables *tables, const replay *run);

#endif
