/* Writes a trace. The row structs and TABLE_ ids are generated from schema/.
 *
 *     store *trace = store_create("run.db", false, &error);
 *     track_row track = TRACK_ROW_EMPTY;
 *     track.kind = TRACK_KIND_OTHER;
 *     track.process = store_add_process(trace, &process);
 *     mark_row mark = {store_track(trace, &track), 1500, store_name(trace, "ready")};
 *     store_append(trace, TABLE_MARK_ROWS, &mark);
 *     bool written = store_finish(trace, &error);
 *     store_close(trace);
 *
 * The first error sticks: later calls do nothing, and store_check, store_commit and store_finish
 * report it. A store belongs to one thread at a time.
 */
#ifndef WARPLOG_STORE_STORE_H
#define WARPLOG_STORE_STORE_H

#include "base/failure.h"
#include "store/tables.h"

#include <stddef.h>

typedef struct store store;

/* ---- The file ---- */

/* Writes to a temporary file beside `path`, which takes its name at store_finish or store_go_live.
 * Closing before either leaves nothing behind and any older file as it was. */
store *store_create(const char *path, bool overwrite, failure *error);
/* Keeps the event tables as compressed chunks. Only straight after store_create. */
void store_use_packed_layout(store *trace);
/* Puts the file in place now. From here on, readers see each commit, and commits survive a kill. */
bool store_go_live(store *trace, failure *error);
bool store_has_locks(const store *trace);
/* Once live: what to do while another connection holds a lock, as for sqlite3_busy_handler. */
void store_on_busy(store *trace, int (*handler)(void *context, int tries), void *context);
/* Carries on with a live trace. Fails with EAGAIN unless its writer is gone. */
store *store_resume(const char *path, failure *error);

bool store_check(const store *trace, failure *error);
bool store_commit(store *trace, failure *error);
/* Marks the trace finished and commits. Only store_close may follow. */
bool store_finish(store *trace, failure *error);
void store_close(store *trace);

/* ---- Rows ---- */

/* `row` is the table's struct. Outside event tables it replaces any row with the same key. */
void store_append(store *trace, table_id table, const void *row);
/* Rows appended to this event table from now until the commit are removed by the next commit. */
void store_begin_provisional(store *trace, table_id table);

/* Each returns the id of an equal entry, adding it if need be. A row's own `id` is ignored. */
int64_t store_name(store *trace, const char *text); /* CELL_NULL for NULL */
int64_t store_name_bytes(store *trace, const char *text, size_t length);
int64_t store_track(store *trace, const track_row *track);
int64_t store_shape(store *trace, const shape_row *shape);
/* Arenas are equal when their process, device and name are; the first layout and `partial` stay. */
int64_t store_arena(store *trace, const arena_identity_row *arena);

/* The text of a name, until the next name is added. */
const char *store_name_text(const store *trace, int64_t name);
/* Always a new process. Returns its id, which is its pid unless an earlier one had that. */
int64_t store_add_process(store *trace, const process_row *process);
void store_end_process(store *trace, int64_t process, int64_t end_ns);
/* Adds `count` to a problem. `process` may be CELL_NULL, and `detail` NULL. */
void store_problem(store *trace, const char *kind, int64_t process, const char *detail,
                   int64_t count);
/* The same, where the texts are names already. */
void store_problem_row(store *trace, const problem_row *problem);

/* The integer that a query of anything but the event tables gives, or CELL_NULL. The format is
 * sqlite3_mprintf's. */
int64_t store_value(store *trace, const char *format, ...);

/* NULL removes the key. */
void store_set_meta(store *trace, const char *key, const char *text);
void store_set_meta_integer(store *trace, const char *key, int64_t value);

/* Bytes that commit together with the rows, and that a resumed store hands back (to be freed). */
void store_save_state(store *trace, const void *bytes, size_t length);
bool store_load_state(store *trace, void **bytes, size_t *length, failure *error);

#endif
