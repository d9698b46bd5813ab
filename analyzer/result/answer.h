/* The rows that a report gave. They wait in a temporary database, so that any number of them can be
 * sorted in bounded memory, and so that a report that fails prints none. */
#ifndef WARPLOG_ANALYZER_RESULT_ANSWER_H
#define WARPLOG_ANALYZER_RESULT_ANSWER_H

#include "analyzer/result/rowset.h"

typedef struct answer answer;

/* Its table `parts` has the outline's columns, and `trace_number`, counted from 1. With
 * `trace_names` it also has `trace`, which is then the first column of what is read. The outline
 * and the names must outlive it. */
answer *answer_create(const outline *shape, char *const *trace_names, failure *error);
void answer_destroy(answer *kept);
sqlite3 *answer_database(const answer *kept);

/* Safe on several threads. */
bool answer_add(answer *kept, int trace_index, const value *row, failure *error);

typedef struct {
    const char *sort; /* figures go largest first, texts and times in rising order, nulls last */
    bool reverse;
    int64_t top;         /* 0 for all rows */
    const char *columns; /* names and commas, or NULL for all */
} row_choice;

bool answer_read(answer *kept, const row_choice *choice, rowset *rows, failure *error);

#endif
