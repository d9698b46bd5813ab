/* Turns a snapshot's lists of frames into stacks that start at whoever owns the memory.
 *
 * A list has some sixty frames, most of them the allocator's, the dispatcher's and the
 * interpreter's. Kept are the Python frames and autograd's `…Backward` nodes, from the innermost
 * that is not a library's helper; where there are none, the C++ frames from the operator outwards.
 */
#ifndef WARPLOG_ANALYZER_IMPORT_SNAPSHOT_STACKS_H
#define WARPLOG_ANALYZER_IMPORT_SNAPSHOT_STACKS_H

#include "analyzer/import/snapshot/pickle.h"
#include "base/map.h"
#include "store/store.h"

/* Name ids, or CELL_NULL. The tag is the stack's first line. */
typedef struct {
    int64_t tag, stack;
} stack_names;

typedef struct {
    const pickle *data;
    store *trace;
    map lists;  /* a list of frames to its names */
    map frames; /* a frame to its line and role */
    dictionary lines;
    ARRAY(int64_t) current;
    ARRAY(char) text;
} stack_namer;

/* False when out of memory. */
bool stack_namer_name(stack_namer *namer, pickle_value frames, stack_names *names);
void stack_namer_free(stack_namer *namer);

#endif
