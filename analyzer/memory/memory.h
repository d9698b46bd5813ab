/* What scripts can ask of the replay. Each function makes a table of the workspace and returns its
 * name; docs/replay.md describes the columns. */
#ifndef WARPLOG_ANALYZER_MEMORY_MEMORY_H
#define WARPLOG_ANALYZER_MEMORY_MEMORY_H

#include "analyzer/operators/workspace.h"
#include "analyzer/replay/timeline.h"

typedef ARRAY(int64_t) number_list;

/* The fields of a script's request. Each function reads those that it takes. */
typedef struct {
    trace *opened;
    map arenas; /* the ids to keep to, if `has_arenas`, each to its place in `moments` */
    bool has_arenas, fragmentation, lent;
    ARRAY(number_list) moments;
    int64_t slices, bands;
    int64_t capacity, from_ns; /* may be CELL_NULL */
} memory_request;

const char *memory_blocks(const memory_request *request, failure *error);
const char *memory_nesting(const memory_request *request, failure *error);
const char *memory_levels(const memory_request *request, failure *error);
const char *memory_address_map(const memory_request *request, failure *error);
const char *memory_simulate(const memory_request *request, failure *error);
const char *memory_cycle_needs(const memory_request *request, failure *error);
/* The blocks that are live where the walk stands. */
const char *memory_live_blocks(const memory_request *request, const walk *at, failure *error);

/* ---- What they share ---- */

/* Whether both the request and the trace's filters choose the arena. */
bool memory_chooses(const memory_request *request, const arena_state *arena);

/* `names` are separated by spaces, and that of a real ends in "~". */
relation memory_table_begin(const memory_request *request, const char *names);
/* Takes over the rows. Only frees them unless `done`. */
const char *memory_table_end(const memory_request *request, const char *names, relation *rows,
                             bool done, failure *error);

#define NO_PARENT SIZE_MAX
/* By arena index, the index of the arena that it lies in. The trace owns the list. */
const size_t *memory_parents(trace *opened, failure *error);

/* Time cut into slices of equal length. */
typedef struct {
    int64_t start_ns, count;
    uint64_t length_ns;
} slicing;

slicing slicing_of(time_span extent, int64_t most);
/* A time outside the slices belongs to the nearest. */
int64_t slicing_index(const slicing *slices, int64_t time_ns);
int64_t slicing_start(const slicing *slices, int64_t index);

/* The stretch of a segment with the fewest blocks in it, and then the fewest bytes. */
typedef struct {
    bool exists, fits_elsewhere;
    uint64_t address;
    int64_t blocks, bytes;
} stretch;

/* Takes time in proportion to the live blocks. False when out of memory. */
bool memory_cheapest_stretch(const arena_state *arena, uint64_t bytes, stretch *found);

#endif
