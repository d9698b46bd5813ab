#include "analyzer/result/rowset.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

/* A statement's own names don't outlive its first step, so they are copied. */
static char **own_names(const rowset *rows) {
    return rows->repaired + rows->shape.count;
}

bool rowset_open(rowset *rows, sqlite3_stmt *statement, const outline *shape, failure *error) {
    *rows = (rowset){.shape = shape ? *shape : (outline){.name = "sql"},
                     .statement = statement,
                     .status = SQLITE_ROW};
    rows->shape.count = shape ? shape->count : sqlite3_column_count(statement);
    size_t room = (size_t)rows->shape.count + 1;
    rows->shape.columns = calloc(room, sizeof *rows->shape.columns);
    rows->row = calloc(room, sizeof *rows->row);
    rows->repaired = calloc(2 * room, sizeof *rows->repaired);
    bool done = rows->shape.columns && rows->row && rows->repaired;
    for (int i = 0; done && i < rows->shape.count; i++) {
        const char *name = shape ? shape->columns[i].name : sqlite3_column_name(statement, i);
        own_names(rows)[i] = name ? utf8_repair(name, strlen(name)) : NULL;
        rows->shape.columns[i] = shape ? shape->columns[i] : (result_column){.type = TYPE_ANY};
        rows->shape.columns[i].name = own_names(rows)[i];
        done = own_names(rows)[i] != NULL;
    }
    return done || fail_memory(error);
}

static char *to_hexadecimal(const unsigned char *bytes, size_t length) {
    char *text = calloc(length + 1, 2);
    for (size_t i = 0; text != NULL && i < 2 * length; i++) {
        text[i] = "0123456789ABCDEF"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    }
    return text;
}

static value read_text(rowset *rows, int i, bool is_blob) {
    const unsigned char *text = sqlite3_column_text(rows->statement, i);
    size_t length = (size_t)sqlite3_column_bytes(rows->statement, i);
    if (!is_blob && text != NULL && utf8_is_clean((const char *)text, length)) {
        return value_text((const char *)text, length);
    }
    free(rows->repaired[i]);
    rows->repaired[i] = NULL;
    if (text != NULL) {
        rows->repaired[i] =
            is_blob ? to_hexadecimal(text, length) : utf8_repair((const char *)text, length);
    }
    rows->status = rows->repaired[i] ? rows->status : SQLITE_NOMEM;
    return value_string(rows->repaired[i] ? rows->repaired[i] : "");
}

bool rowset_peek(rowset *rows, failure *error) {
    rows->status = sqlite3_step(rows->statement);
    rows->has_peeked = true;
    rows->has_had_rows = rows->status == SQLITE_ROW;
    return rowset_check(rows, error);
}

const value *rowset_next(rowset *rows) {
    if (rows->status == SQLITE_ROW && !rows->has_peeked) {
        rows->status = sqlite3_step(rows->statement);
    }
    rows->has_peeked = false;
    for (int i = 0; rows->status == SQLITE_ROW && i < rows->shape.count; i++) {
        int type = sqlite3_column_type(rows->statement, i);
        if (type == SQLITE_INTEGER) {
            rows->row[i] = value_integer(sqlite3_column_int64(rows->statement, i));
            if (rows->shape.columns[i].type == TYPE_BOOLEAN) {
                rows->row[i].kind = VALUE_BOOLEAN;
            }
        } else if (type == SQLITE_FLOAT) {
            rows->row[i] = value_real(sqlite3_column_double(rows->statement, i));
        } else {
            rows->row[i] =
                type == SQLITE_NULL ? (value){0} : read_text(rows, i, type == SQLITE_BLOB);
        }
    }
    return rows->status == SQLITE_ROW ? rows->row : NULL;
}

void rowset_rewind(rowset *rows) {
    if (rows->status == SQLITE_DONE || rows->status == SQLITE_ROW) {
        sqlite3_reset(rows->statement);
        rows->status = SQLITE_ROW;
    }
}

bool rowset_check(const rowset *rows, failure *error) {
    if (rows->status == SQLITE_NOMEM) {
        return fail_memory(error);
    }
    return rows->status == SQLITE_ROW || rows->status == SQLITE_DONE ||
           fail(error, "%s", sqlite3_errmsg(sqlite3_db_handle(rows->statement)));
}

void rowset_close(rowset *rows) {
    for (int i = 0; rows->repaired != NULL && i < 2 * rows->shape.count; i++) {
        free(rows->repaired[i]);
    }
    free(rows->repaired);
    free(rows->row);
    free(rows->shape.columns);
    sqlite3_finalize(rows->statement);
    *rows = (rowset){0};
}

int value_bind(sqlite3_stmt *statement, int position, value bound) {
    switch (bound.kind) {
    case VALUE_NULL:
        return sqlite3_bind_null(statement, position);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, position, bound.real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(statement, position, bound.text, bound.length, SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    default:
        return sqlite3_bind_int64(statement, position, bound.integer);
    }
}

bool sql_has_statement(const char *sql) {
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");
        bool is_line = strncmp(sql, "--", 2) == 0;
        if (!is_line && strncmp(sql, "/*", 2) != 0) {
            return *sql != '\0';
        }
        const char *end = strstr(sql + 2, is_line ? "\n" : "*/");
        sql = end ? end + (is_line ? 1 : 2) : "";
    }
}
