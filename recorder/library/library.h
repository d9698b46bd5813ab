/* What the library's slow paths share. All that is declared here needs the lock, unless it says
 * otherwise. None of it calls malloc, since the caller may be a malloc hook. */
#ifndef WARPLOG_RECORDER_LIBRARY_LIBRARY_H
#define WARPLOG_RECORDER_LIBRARY_LIBRARY_H

#include "recorder/library/emit.h"

#include <warplog.h>

/* ---- lock.c: one recursive lock. Holding it also keeps errno and defers cancellation. ---- */

void library_lock(void);
void library_unlock(void);
void lock_before_fork(void);
void lock_after_fork_in_parent(void);
void lock_after_fork_in_child(void);
/* This process was forked in the middle of a change to the names or arenas, which it therefore must
 * not use. Its events are counted as dropped. */
extern bool tables_are_torn;

/* ---- region.c: zeroed memory straight from the kernel ---- */

typedef struct {
    void *bytes;
    size_t size;
} region;

/* Grows to at least `size`, and may move. */
bool region_reserve(region *memory, size_t size);
void region_free(region *memory);
/* Lets go of a mapped file and its locks, but leaves memory there for threads that are still in the
 * middle of an event. */
void mapping_retire(void *address, size_t size);

/* ---- names.c ---- */

/* A slot of the name's own, in which arena_registry.c keeps the first arena of that name. */
uint32_t *name_first_arena(warplog_name name);
/* Cut to fit; empty for what is no name. */
void name_copy_text(warplog_name name, char *text, size_t size);
void names_define_all(void);

/* ---- stacks.c ---- */

void stacks_start(void);

/* ---- arena_registry.c ---- */

/* Defines every arena, then records the segments that each already holds. */
void arenas_define_all(void);

/* ---- process_spool.c: this process's files, made at its first event ---- */

typedef struct {
    char folder[PATH_MAX];
    spool_header *_Atomic header; /* NULL until it is made; may be read without the lock */
    uint32_t number, block_limit;
} process_spool;

extern process_spool own_spool;

/* False if the files can't be made. */
bool process_spool_ensure(void);
/* Gives more blocks disk space. False at the limit or on a full disk. */
bool process_spool_grow(void);
/* Appends a definition, if this process has a spool. */
void process_spool_define(uint64_t head, const void *payload, size_t length);
void process_spool_leave(void);

/* ---- blocks.c ---- */

void blocks_forget(void);

/* ---- launch.c, environment.c: what only warplog_open needs ---- */

/* Starts a detached collector, and gives the folder of its spool. Returns 0 or -errno. Until
 * launch_release(*holder), the collector doesn't take the lack of members for the end. */
int launch_collector(const char *path, const warplog_options *options, char folder[PATH_MAX],
                     int *holder);
void launch_release(int holder);
/* The library's own file, as an absolute path. */
const char *library_path(void);
/* As setenv or, for NULL, unsetenv, but safe while other threads call getenv. */
void environment_set(const char *variable, const char *value);

#endif
