#include "analyzer/trace/warnings.h"

#include "analyzer/replay/tables.h"

#define PROBLEMS(view)                                                                             \
    "SELECT printf('%s (%d)', kind, sum(count)) || coalesce(': ' ||"                               \
    "  group_concat(CASE WHEN place <= 8 THEN detail END, ', '), '') ||"                           \
    "  iif(count(detail) > 8, ' and ' || (count(detail) - 8) || ' more', '') "                     \
    "FROM (SELECT kind, detail, sum(count) AS count,"                                              \
    "  row_number() OVER (PARTITION BY kind ORDER BY detail IS NULL, detail) AS place"             \
    "  FROM " view " GROUP BY kind, detail) GROUP BY kind"

/* A report on something else doesn't wait for the replay of many arena events. */
static bool may_replay(trace *opened) {
    sqlite3_stmt *probe = NULL;
    bool may = replay_tables_are_ready(trace_replay_tables(opened)) ||
               (!sqlite3_prepare_v2(trace_database(opened),
                                    "SELECT 1 FROM main.arena_rows LIMIT 1 OFFSET 100000", -1,
                                    &probe, NULL) &&
                sqlite3_step(probe) == SQLITE_DONE);
    sqlite3_finalize(probe);
    return may;
}

bool trace_warnings(trace *opened, remarks *said, failure *error) {
    sqlite3 *database = trace_database(opened);
    const char *caveat = trace_caveat(opened);
    bool kept = !caveat || remarks_add(said, REMARK_WARNING, "the trace is incomplete: %s", caveat);
    sqlite3_stmt *problems = NULL;
    int status = sqlite3_prepare_v2(
        database, may_replay(opened) ? PROBLEMS("problems") : PROBLEMS("main.problems"), -1,
        &problems, NULL);
    while (kept && problems != NULL && (status = sqlite3_step(problems)) == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(problems, 0);
        kept = text != NULL && remarks_add(said, REMARK_WARNING, "%s", text);
    }
    bool done = (kept || fail_memory(error)) &&
                (status == SQLITE_DONE ||
                 fail(error, "cannot read the trace's problems: %s", sqlite3_errmsg(database)));
    sqlite3_finalize(problems);
    return done;
}
