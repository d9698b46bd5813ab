/* Reads a statement's rows as values with clean text.
 *
 *     for (const value *row; (row = rowset_next(&rows));) { ... }
 *     bool done = rowset_check(&rows, error);
 *     rowset_close(&rows);
 */
#ifndef WARPLOG_ANALYZER_RESULT_ROWSET_H
#define WARPLOG_ANALYZER_RESULT_ROWSET_H

#include "analyzer/result/outline.h"

#include <sqlite3.h>

typedef struct {
    outline shape;
    sqlite3_stmt *statement;
    int status;
    bool has_peeked, has_had_rows;
    value *row;
    char **repaired; /* for each column, any text made for the current row */
} rowset;

/* Takes over the statement. With no `shape`, columns have the statement's names and any type. */
bool rowset_open(rowset *rows, sqlite3_stmt *statement, const outline *shape, failure *error);
/* The row lasts until the next call. NULL at the end, or after an error. */
const value *rowset_next(rowset *rows);
/* Takes the first step ahead of `rowset_next`. */
bool rowset_peek(rowset *rows, failure *error);
void rowset_rewind(rowset *rows);
bool rowset_check(const rowset *rows, failure *error);
/* Safe on all zero. */
void rowset_close(rowset *rows);

int value_bind(sqlite3_stmt *statement, int position, value bound);
/* Whether the text holds more than space, semicolons and comments. */
bool sql_has_statement(const char *sql);

#endif
