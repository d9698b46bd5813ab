/* Steps through every row of a query and reads each column, as any SQLite client would.
 *
 *     bench_bare_scan FILE SQL
 */
#include "store/database.h"

#include <stdio.h>

int main(int count, char **arguments) {
    failure error = {.message = "arguments: FILE SQL"};
    sqlite3 *database = count == 3 ? database_open_trace(arguments[1], false, &error) : NULL;
    sqlite3_stmt *select = NULL;
    if (database == NULL || sqlite3_prepare_v2(database, arguments[2], -1, &select, NULL)) {
        (void)fprintf(stderr, "%s\n", database ? sqlite3_errmsg(database) : error.message);
        return 2;
    }
    int width = sqlite3_column_count(select);
    sqlite3_int64 mixed = 0;
    while (sqlite3_step(select) == SQLITE_ROW) {
        for (int column = 0; column < width; column++) {
            mixed ^= sqlite3_column_int64(select, column);
        }
    }
    printf("%lld\n", mixed);
    int status = sqlite3_finalize(select);
    sqlite3_close(database);
    return status == SQLITE_OK ? 0 : 2;
}
