/* What operators have made from one trace, under names that SQL knows: tables (`relation_1`) and
 * lookups (`lookup_2(key)`). The workspace owns them until it is destroyed with its trace. */
#ifndef WARPLOG_ANALYZER_OPERATORS_WORKSPACE_H
#define WARPLOG_ANALYZER_OPERATORS_WORKSPACE_H

#include "analyzer/operators/relation.h"
#include "base/map.h"

enum {
    MAX_WORKERS = 8,
    NAME_SIZE = 64
};

/* The names and types of columns. COLUMN_NAME means text. */
typedef struct {
    int count;
    struct {
        char name[NAME_SIZE];
        column_role role;
    } columns[MAX_COLUMNS];
} heading;

/* Fails where there are too many columns, or the name is taken or too long. */
bool heading_add(heading *columns, const char *name, column_role role, failure *error);

typedef struct workspace workspace;

/* A table or a lookup. */
typedef struct {
    char name[NAME_SIZE];
    workspace *owner;
    heading columns;
    relation rows;
    bool is_lookup, dropped;
    map values; /* of a lookup */
} workspace_entry;

struct workspace {
    spill *pool;
    int workers; /* how many threads may scan */
    dictionary texts;
    ARRAY(workspace_entry *) entries;
    sqlite3 *database;
};

/* Takes its budget and threads from WARPLOG_MEMORY and WARPLOG_THREADS where they are set. */
workspace *workspace_create(sqlite3 *database, failure *error);
/* Leaves it its share of both, where several traces are read at once. */
void workspace_divide(workspace *space, int sharers);
/* From 1 to MAX_WORKERS, or 0 after a failure. */
int workspace_thread_limit(failure *error);
/* Only after its database is closed. */
void workspace_destroy(workspace *space);
/* Makes the tables and lookups so far known to a worker's connection. */
bool workspace_share(const workspace *space, sqlite3 *database);

/* Each takes over the rows or the map, also when it fails, and returns the name for SQL. */
const char *workspace_add_table(workspace *space, const heading *columns, relation *rows,
                                failure *error);
const char *workspace_add_lookup(workspace *space, map *values, failure *error);

/* The entry whose name is the first `length` bytes of `name`, or NULL. */
workspace_entry *workspace_find(const workspace *space, const char *name, size_t length);
/* Frees the entry's rows. Reading it afterwards is an error. */
void workspace_drop(workspace_entry *entry);

/* `relation_1(first, last)` reads only those chunks, so that workers can each take some. */
extern const sqlite3_module relation_module;

#endif
