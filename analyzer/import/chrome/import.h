/* What the files of the Chrome trace importer share.
 *
 * A file lists its events in any order, and says last what must be known first: when the trace
 * starts, and whose GPU work it holds. So events become records as they are parsed (gather.c), and
 * the records become rows afterwards, in order of time (host.c, device.c, memory.c).
 */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_IMPORT_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_IMPORT_H

#include "analyzer/import/chrome/fields.h"
#include "analyzer/import/chrome/sorter.h"
#include "analyzer/import/importer.h"
#include "base/dictionary.h"
#include "base/map.h"

/* The duration in a record that has none of its own. */
#define NO_DURATION INT64_MAX

typedef enum {
    LANE_RANGE,
    LANE_BEGIN,
    LANE_END,
    LANE_ASYNC_BEGIN,
    LANE_ASYNC_END,
    LANE_MARK,
    LANE_COUNTER,
    LANE_CALL,
    LANE_KERNEL,
    LANE_COPY,
    LANE_WAIT,
    LANE_GRAPH,
    LANE_COLLECTIVE,
    LANE_MEMORY,
    LANE_OUT_OF_MEMORY
} lane_kind;

/* What many records share. */
typedef struct {
    int64_t kind, pid, tid, device, stream;
    int64_t detail;     /* a host event's domain, a copy's `pageable`, or an arena's name */
    int64_t track_kind; /* where the file tells, else 0 */
} lane_key;

typedef struct {
    lane_key key;
    int64_t process, track; /* of the last row; `track` is 0 before the first */
} event_lane;

/* A pid, as the file has it. */
typedef struct {
    int64_t pid, name;
    int64_t process; /* CELL_NULL unless it has host events */
    bool has_calls;
} file_process;

typedef struct {
    store *trace;
    import_job *job;
    record_sorter timeline, memory;
    dictionary lane_keys;
    ARRAY(event_lane) lanes;
    int64_t origin_ns, end_ns; /* on the file's clock */
    int64_t events, records, invalid_events;
    ARRAY(char) spelling; /* room to put a text together */

    dictionary text_ids; /* pids and tids that aren't numbers */
    map process_places;  /* pid to its place in `processes`, plus one */
    ARRAY(file_process) processes;
    ARRAY(thread_row) thread_names; /* `process` is the pid */
    int64_t main_process, calling_processes;
} chrome_import;

/* gather.c. The context is a chrome_import. */
bool gather_event(void *context, const field_set *event, failure *error);

/* processes.c */
/* A pid or tid as a number, made up where the file has text. CELL_NULL when out of memory. */
int64_t read_identifier(chrome_import *import, const field_set *event, field_id field);
bool gather_metadata(chrome_import *import, const field_set *event, failure *error);
/* Adds the processes and threads, and gives each lane its process. */
bool write_processes(chrome_import *import, const field_set *header, failure *error);
/* NULL for a pid that the file doesn't have. */
file_process *find_process(const chrome_import *import, int64_t pid);

/* host.c: ranges, marks and counters. */
typedef struct host_writer host_writer;
host_writer *host_writer_create(chrome_import *import);
bool host_writer_add(host_writer *writer, const event_record *record, failure *error);
/* Writes the ranges that never ended, and frees the writer, which may be NULL. */
void host_writer_close(host_writer *writer);

/* device.c: calls and GPU work. */
typedef struct device_writer device_writer;
device_writer *device_writer_create(chrome_import *import);
void device_writer_add(device_writer *writer, const event_record *record);
void device_writer_close(device_writer *writer);

/* memory.c */
bool write_memory_events(chrome_import *import, failure *error);

#endif
