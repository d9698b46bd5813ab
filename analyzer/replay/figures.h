/* The rows that a replay leaves behind, and how SQL sees them. */
#ifndef WARPLOG_ANALYZER_REPLAY_FIGURES_H
#define WARPLOG_ANALYZER_REPLAY_FIGURES_H

#include "analyzer/replay/arena.h"

typedef struct {
    int64_t arena;
    arena_figures figures;
} arena_result;

typedef struct {
    int64_t arena, process, thread;
    arena_cycle cycle;
} cycle_result;

typedef struct {
    int64_t arena, count;
    const char *kind;
} problem_result;

typedef enum {
    FIGURE_INTEGER,
    FIGURE_REAL,
    FIGURE_BOOLEAN,
    FIGURE_TEXT
} figure_type;

typedef struct {
    const char *name; /* NULL ends a list */
    size_t offset;
    figure_type type;
} figure_column;

typedef enum {
    ARENA_FIGURES,
    FREE_SPACE_FIGURES,
    CYCLE_FIGURES,
    ARENA_PROBLEMS,
    FIGURE_TABLE_COUNT
} figure_table_id;

typedef struct {
    const char *name;
    bool needs_fragmentation;
    size_t row_size;
    const figure_column *columns;
} figure_table;

extern const figure_table figure_tables[FIGURE_TABLE_COUNT];

#endif
