/* What every source of GPU records shares, so that their traces agree: the names of calls and
 * copies, and the rule that a call listed twice counts once.
 *
 *     call_writer calls = {0};
 *     call_row call = {track, start_ns, duration_ns, store_call_name(trace, text, length), id};
 *     call_writer_add(&calls, trace, &call);
 *     call_writer_finish(&calls, trace);
 */
#ifndef WARPLOG_STORE_GPU_RECORDS_H
#define WARPLOG_STORE_GPU_RECORDS_H

#include "base/array.h"
#include "base/map.h"
#include "store/copy_names.h"
#include "store/store.h"

/* As store_name_bytes, without version suffixes: cuMemAlloc_v2 is cuMemAlloc. */
int64_t store_call_name(store *trace, const char *text, size_t length);

/* Holds back one call per track. All zero is empty. */
typedef struct {
    map places; /* track to its place in `held`, plus one */
    ARRAY(call_row) held;
} call_writer;

/* Appends a call. Of two with the same name and correlation, one inside the other, only the outer
 * is kept. A track's calls come in order of start or of end. */
void call_writer_add(call_writer *calls, store *trace, const call_row *call);
/* Appends what was held back, and leaves the writer empty. */
void call_writer_finish(call_writer *calls, store *trace);

#endif
