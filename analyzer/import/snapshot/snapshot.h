/* A PyTorch memory snapshot: the allocator's segments and blocks at one moment, and the latest
 * part of the history that led there. Reading is apart from writing, so that a snapshot can also
 * join a trace that has its process and clock already:
 *
 *     snapshot taken;
 *     snapshot_placement place = {process, origin_unix_ns, NULL};
 *     bool ok = snapshot_read(&taken, path, source, context, &error) &&
 *               snapshot_write(&taken, trace, &place, &error);
 *     snapshot_free(&taken);
 */
#ifndef WARPLOG_ANALYZER_IMPORT_SNAPSHOT_SNAPSHOT_H
#define WARPLOG_ANALYZER_IMPORT_SNAPSHOT_SNAPSHOT_H

#include "analyzer/import/snapshot/pickle.h"
#include "base/map.h"
#include "store/store.h"

typedef enum {
    ENTRY_ALLOC,
    ENTRY_FREE,
    ENTRY_SEGMENT_ALLOC,
    ENTRY_SEGMENT_FREE,
    ENTRY_SEGMENT_MAP,
    ENTRY_SEGMENT_UNMAP,
    ENTRY_OUT_OF_MEMORY,
    ENTRY_IGNORED
} entry_kind;

/* A step of the history; or a final block or segment, as the step that would make it. Addresses
 * and sizes are from 0 to 2^61. */
typedef struct {
    entry_kind kind;
    pickle_value frames;
    int64_t address; /* when out of memory, the bytes free on the device or CELL_NULL */
    int64_t bytes;   /* of a block, as requested */
    int64_t stream;
    union {
        int64_t unix_ns; /* in the history; CELL_NULL before PyTorch 2.2 */
        int64_t extent;  /* of a final block */
    };
} snapshot_entry;

typedef ARRAY(snapshot_entry) entry_list;

typedef struct {
    entry_list history, segments, blocks; /* only the blocks that are in use */
} snapshot_device;

typedef struct {
    const char *name;
    int64_t start_unix_ns, end_unix_ns; /* the end may be CELL_NULL */
    int64_t depth;
} snapshot_annotation;

typedef struct {
    pickle data;
    ARRAY(snapshot_device) devices; /* by number */
    ARRAY(snapshot_annotation) annotations;
    int64_t first_unix_ns, last_unix_ns; /* CELL_NULL where nothing has a time */
    int64_t unknown_entries;
} snapshot;

typedef struct {
    int64_t process;        /* an id in the trace */
    int64_t origin_unix_ns; /* the wall clock at the trace's time 0 */
    map *sequences; /* by device, for a later snapshot that carries on the arena; may be NULL */
} snapshot_placement;

bool snapshot_read(snapshot *taken, const char *path, pickle_source *source, void *context,
                   failure *error);
/* Adds an arena per device, and the annotations as ranges. */
bool snapshot_write(const snapshot *taken, store *trace, const snapshot_placement *place,
                    failure *error);
void snapshot_free(snapshot *taken);

#endif
