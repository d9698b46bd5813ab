#include "analyzer/operators/workspace.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define DEFAULT_BUDGET (INT64_C(256) << 20)

bool heading_add(heading *columns, const char *name, column_role role, failure *error) {
    if (columns->count == MAX_COLUMNS) {
        return fail(error, "more than %d columns", MAX_COLUMNS);
    }
    for (int i = 0; i < columns->count; i++) {
        if (strcasecmp(columns->columns[i].name, name) == 0) {
            return fail(error, "two columns are called %s; rename one with AS", name);
        }
    }
    if (snprintf(columns->columns[columns->count].name, NAME_SIZE, "%s", name) >= NAME_SIZE) {
        return fail(error, "the column name %s is too long; give it another with AS", name);
    }
    columns->columns[columns->count++].role = role;
    return true;
}

static bool read_setting(const char *name, int64_t *value, failure *error) {
    const char *text = getenv(name);
    if (text == NULL || text[0] == '\0') {
        return true;
    }
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (*end == '\0' && errno == 0 && *value > 0) ||
           fail(error, "%s must be a positive whole number, not '%s'", name, text);
}

int workspace_thread_limit(failure *error) {
    cpu_set_t allowed;
    int64_t threads =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_WORKERS;
    return read_setting("WARPLOG_THREADS", &threads, error) ? (int)MIN(threads, MAX_WORKERS) : 0;
}

workspace *workspace_create(sqlite3 *database, failure *error) {
    int threads = workspace_thread_limit(error);
    int64_t budget = DEFAULT_BUDGET;
    if (threads == 0 || !read_setting("WARPLOG_MEMORY", &budget, error)) {
        return NULL;
    }
    workspace *space = calloc(1, sizeof *space);
    if (space == NULL || (space->pool = spill_create((size_t)budget)) == NULL) {
        free(space);
        (void)fail_memory(error);
        return NULL;
    }
    space->workers = threads;
    space->database = database;
    return space;
}

void workspace_divide(workspace *space, int sharers) {
    space->workers = MAX(space->workers / sharers, 1);
    spill_divide(space->pool, (size_t)sharers);
}

void workspace_drop(workspace_entry *entry) {
    relation_free(&entry->rows);
    map_free(&entry->values);
    entry->dropped = true;
}

void workspace_destroy(workspace *space) {
    if (space == NULL) {
        return;
    }
    for (size_t i = 0; i < space->entries.count; i++) {
        workspace_drop(space->entries.items[i]);
        free(space->entries.items[i]);
    }
    array_free(&space->entries);
    dictionary_free(&space->texts);
    spill_destroy(space->pool);
    free(space);
}

static void look_up(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const workspace_entry *entry = sqlite3_user_data(context);
    if (entry->dropped) {
        sqlite3_result_error(context, "the lookup was dropped", -1);
    } else if (sqlite3_value_type(arguments[0]) == SQLITE_INTEGER) {
        int64_t key = sqlite3_value_int64(arguments[0]);
        const int64_t *value = key == CELL_NULL ? NULL : map_find(&entry->values, key);
        if (value != NULL && *value != CELL_NULL) {
            sqlite3_result_int64(context, *value);
        }
    }
}

static bool declare(workspace_entry *entry, sqlite3 *database) {
    if (entry->is_lookup) {
        return sqlite3_create_function(database, entry->name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                       entry, look_up, NULL, NULL) == SQLITE_OK;
    }
    return sqlite3_create_module(database, entry->name, &relation_module, entry) == SQLITE_OK;
}

bool workspace_share(const workspace *space, sqlite3 *database) {
    for (size_t i = 0; i < space->entries.count; i++) {
        if (!space->entries.items[i]->dropped && !declare(space->entries.items[i], database)) {
            return false;
        }
    }
    return true;
}

static const char *add_entry(workspace *space, workspace_entry *draft, failure *error) {
    workspace_entry *entry = malloc(sizeof *entry);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    if (entry == NULL || !array_push(&space->entries, entry)) {
        workspace_drop(draft);
        free(entry);
        (void)fail_memory(error);
        return NULL;
    }
    *entry = *draft;
    entry->owner = space;
    (void)snprintf(entry->name, NAME_SIZE, "%s_%zu", entry->is_lookup ? "lookup" : "relation",
                   space->entries.count);
    bool added =
        spill_check(space->pool, error) && (declare(entry, space->database) || fail_memory(error));
    return added ? entry->name : NULL;
}

const char *workspace_add_table(workspace *space, const heading *columns, relation *rows,
                                failure *error) {
    workspace_entry draft = {.columns = *columns, .rows = relation_empty(rows->pool, rows->width)};
    relation_absorb(&draft.rows, rows);
    return add_entry(space, &draft, error);
}

const char *workspace_add_lookup(workspace *space, map *values, failure *error) {
    workspace_entry draft = {.is_lookup = true, .values = *values};
    *values = (map){0};
    return add_entry(space, &draft, error);
}

workspace_entry *workspace_find(const workspace *space, const char *name, size_t length) {
    const char *separator = memchr(name, '_', length);
    size_t number = separator ? strtoul(separator + 1, NULL, 10) : 0;
    if (number == 0 || number > space->entries.count) {
        return NULL;
    }
    workspace_entry *entry = space->entries.items[number - 1];
    return strlen(entry->name) == length && memcmp(entry->name, name, length) == 0 ? entry : NULL;
}
