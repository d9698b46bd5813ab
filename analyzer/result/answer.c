#include "analyzer/result/answer.h"

#include "analyzer/trace/guard.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct answer {
    outline shape; /* with `trace` where there are names */
    char *const *trace_names;
    sqlite3 *database;
    sqlite3_stmt *insert;
    pthread_mutex_t lock;
};

/* Frees the text. */
static bool prepare(answer *kept, sqlite3_str *text, sqlite3_stmt **statement, failure *error) {
    char *sql = sqlite3_str_finish(text);
    bool done = sql && sqlite3_prepare_v2(kept->database, sql, -1, statement, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return done || fail(error, "cannot hold the rows: %s", sqlite3_errmsg(kept->database));
}

static bool create_table(answer *kept, failure *error) {
    sqlite3_str *create = sqlite3_str_new(NULL);
    sqlite3_str *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendall(create, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN;"
                                  "CREATE TABLE parts(trace_number");
    sqlite3_str_appendall(insert, "INSERT INTO parts VALUES (?");
    for (int i = 0; i < kept->shape.count; i++) {
        sqlite3_str_appendf(create, ", \"%w\"", kept->shape.columns[i].name);
        sqlite3_str_appendall(insert, ", ?");
    }
    sqlite3_str_appendall(create, ")");
    sqlite3_str_appendall(insert, ")");
    char *sql = sqlite3_str_finish(create);
    if (sql != NULL) {
        sqlite3_exec(kept->database, sql, NULL, NULL, NULL); /* the insert shows a failure */
    }
    sqlite3_free(sql);
    guard_connection(kept->database);
    return prepare(kept, insert, &kept->insert, error);
}

answer *answer_create(const outline *shape, char *const *trace_names, failure *error) {
    answer *kept = calloc(1, sizeof *kept);
    result_column *columns = calloc((size_t)shape->count + 1, sizeof *columns);
    if (kept == NULL || columns == NULL) {
        free(kept);
        free(columns);
        (void)fail_memory(error);
        return NULL;
    }
    *kept = (answer){*shape, trace_names, .lock = PTHREAD_MUTEX_INITIALIZER};
    int first = trace_names != NULL;
    columns[0] = (result_column){"trace", "The trace that the row is from", .key = true};
    memcpy(columns + first, shape->columns, (size_t)shape->count * sizeof *columns);
    kept->shape.columns = columns;
    kept->shape.count += first;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if ((sqlite3_open_v2("", &kept->database, flags, NULL) == SQLITE_OK || fail_memory(error)) &&
        create_table(kept, error)) {
        return kept;
    }
    answer_destroy(kept);
    return NULL;
}

void answer_destroy(answer *kept) {
    if (kept != NULL) {
        sqlite3_finalize(kept->insert);
        sqlite3_close_v2(kept->database);
        free(kept->shape.columns);
        free(kept);
    }
}

sqlite3 *answer_database(const answer *kept) {
    return kept->database;
}

bool answer_add(answer *kept, int trace_index, const value *row, failure *error) {
    pthread_mutex_lock(&kept->lock);
    int status = sqlite3_bind_int(kept->insert, 1, trace_index + 1);
    for (int i = 0; status == SQLITE_OK && i < kept->shape.count; i++) {
        bool is_trace = i == 0 && kept->trace_names != NULL;
        status = value_bind(kept->insert, i + 2,
                            is_trace ? value_string(kept->trace_names[trace_index]) : *row++);
    }
    bool done = (status == SQLITE_OK && sqlite3_step(kept->insert) == SQLITE_DONE) ||
                fail(error, "cannot hold the rows in temporary storage: %s",
                     sqlite3_errmsg(kept->database));
    sqlite3_reset(kept->insert);
    pthread_mutex_unlock(&kept->lock);
    return done;
}

/* `chosen` has room for the answer's columns; naming one twice shows it once. */
static bool choose_columns(const answer *kept, const char *names, outline *chosen, failure *error) {
    for (chosen->count = 0; *names != '\0' || chosen->count == 0;) {
        char name[128];
        size_t length = strcspn(names, ", ");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length + strspn(names + length, ", ");
        int found = outline_require(&kept->shape, name, error);
        if (found < 0) {
            return false;
        }
        if (outline_find(chosen, name) < 0) {
            chosen->columns[chosen->count] = kept->shape.columns[found];
            chosen->columns[chosen->count++].detail = false;
        }
    }
    return true;
}

static bool select_rows(answer *kept, const row_choice *choice, outline *chosen, rowset *rows,
                        failure *error) {
    int sorted = choice->sort ? outline_require(&kept->shape, choice->sort, error) : 0;
    if (sorted < 0) {
        return false;
    }
    sqlite3_str *text = sqlite3_str_new(NULL);
    for (int i = 0; i < chosen->count; i++) {
        sqlite3_str_appendf(text, "%s \"%w\"", i ? "," : "SELECT", chosen->columns[i].name);
        chosen->columns[i].detail &= outline_find(chosen, choice->sort) != i;
    }
    sqlite3_str_appendall(text, " FROM main.parts ORDER BY ");
    if (choice->sort != NULL) {
        value_type type = kept->shape.columns[sorted].type;
        bool rises = (type == TYPE_TEXT || type == TYPE_TIME) != choice->reverse;
        sqlite3_str_appendf(text, "\"%w\" %s NULLS LAST, ", choice->sort, rises ? "ASC" : "DESC");
    }
    sqlite3_str_appendf(text, "%s _rowid_ %s LIMIT %lld", kept->trace_names ? "trace_number," : "",
                        choice->reverse && !choice->sort ? "DESC" : "",
                        (long long)(choice->top > 0 ? choice->top : -1));
    sqlite3_stmt *statement = NULL;
    return prepare(kept, text, &statement, error) && rowset_open(rows, statement, chosen, error);
}

bool answer_read(answer *kept, const row_choice *choice, rowset *rows, failure *error) {
    outline chosen = kept->shape;
    chosen.columns = calloc((size_t)chosen.count, sizeof *chosen.columns);
    if (chosen.columns == NULL) {
        return fail_memory(error);
    }
    memcpy(chosen.columns, kept->shape.columns, (size_t)chosen.count * sizeof *chosen.columns);
    if (choice->sort || choice->reverse || choice->top || choice->columns) {
        chosen.pivot.section = chosen.chart.x = NULL;
    }
    bool done = (!choice->columns || choose_columns(kept, choice->columns, &chosen, error)) &&
                select_rows(kept, choice, &chosen, rows, error);
    free(chosen.columns);
    return done;
}
