/* The segments that arenas hold now, kept so that a later recording or a child can be told of them.
 * All of it needs the library's lock. */
#ifndef WARPLOG_RECORDER_LIBRARY_SEGMENTS_H
#define WARPLOG_RECORDER_LIBRARY_SEGMENTS_H

#include <warplog.h>

/* Adds the segment, or changes its size. */
void segments_remember(warplog_arena arena, uint64_t address, uint64_t bytes);
void segments_forget(warplog_arena arena, uint64_t address);
void segments_forget_all(warplog_arena arena);
/* Records a reserve for each. */
void segments_emit_all(warplog_arena arena);

#endif
