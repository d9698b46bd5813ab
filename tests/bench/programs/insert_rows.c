/* Writes the same arena rows to a live trace, through the store or by a prepared INSERT. Both use
 * the store's schema and settings, and commit equally often.
 *
 *     bench_insert_rows store|prepared COUNT FILE
 */
#include "store/database.h"
#include "store/store.h"
#include "tests/bench/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_PER_COMMIT = 200000,
    WIDTH = sizeof(arena_row) / sizeof(cell)
};

static arena_row make_row(int64_t number) {
    bool is_alloc = random_below(2) != 0;
    return (arena_row){.track = 1,
                       .start_ns = number * 1000 + random_below(1000),
                       .sequence = number,
                       .action = is_alloc ? ARENA_ACTION_ALLOC : ARENA_ACTION_FREE,
                       .address = INT64_C(0x7F4200000000) + 256 * random_below(1 << 22),
                       .bytes = is_alloc ? 256 * random_magnitude(12) : CELL_NULL,
                       .detail = CELL_NULL,
                       .tag = is_alloc ? 1 + random_below(64) : CELL_NULL,
                       .stack = CELL_NULL};
}

static bool write_by_store(store *trace, int64_t count, failure *error) {
    for (int64_t number = 1; number <= count; number++) {
        arena_row row = make_row(number);
        store_append(trace, TABLE_ARENA_ROWS, &row);
        if (number % ROWS_PER_COMMIT == 0) {
            store_commit(trace, error);
        }
    }
    return store_finish(trace, error);
}

static bool write_by_statement(sqlite3 *database, int64_t count, failure *error) {
    sqlite3_stmt *insert = NULL;
    int status = sqlite3_exec(database, "PRAGMA synchronous = NORMAL; BEGIN", NULL, NULL, NULL);
    status |= sqlite3_prepare_v2(database, "INSERT INTO arena_rows VALUES (?,?,?,?,?,?,?,?,?)", -1,
                                 &insert, NULL);
    for (int64_t number = 1; number <= count && status == SQLITE_OK; number++) {
        arena_row row = make_row(number);
        int64_t values[WIDTH];
        memcpy(values, &row, sizeof row);
        for (int i = 0; i < WIDTH; i++) {
            status |= values[i] == CELL_NULL ? sqlite3_bind_null(insert, i + 1)
                                             : sqlite3_bind_int64(insert, i + 1, values[i]);
        }
        sqlite3_step(insert);
        status |= sqlite3_reset(insert);
        if (number % ROWS_PER_COMMIT == 0 || number == count) {
            status |= sqlite3_exec(database, number < count ? "COMMIT; BEGIN" : "COMMIT", 0, 0, 0);
        }
    }
    sqlite3_finalize(insert);
    return status == SQLITE_OK || fail(error, "cannot insert the rows");
}

int main(int count, char **arguments) {
    failure error = {.message = "arguments: store|prepared COUNT FILE"};
    store *trace = count == 4 ? store_create(arguments[3], true, &error) : NULL;
    bool written = trace != NULL && store_go_live(trace, &error);
    if (written && strcmp(arguments[1], "store") == 0) {
        written = write_by_store(trace, strtoll(arguments[2], NULL, 10), &error);
    } else if (written) {
        store_close(trace);
        trace = NULL;
        sqlite3 *database = database_open_trace(arguments[3], true, &error);
        written = database && write_by_statement(database, strtoll(arguments[2], NULL, 10), &error);
        sqlite3_close(database);
    }
    store_close(trace);
    if (!written) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    return written ? 0 : 2;
}
