#include "analyzer/commands/commands.h"
#include "analyzer/commands/common_options.h"
#include "analyzer/trace/warnings.h"

enum {
    TABLE_ROWS = 1000
};

/* Runs the statements before the last, and opens that one's rows. */
static bool open_rows(sqlite3 *database, const char *sql, rowset *rows, failure *error) {
    if (!sql_has_statement(sql)) {
        return fail(error, "the query is empty");
    }
    for (;;) {
        sqlite3_stmt *statement = NULL;
        if (sqlite3_prepare_v2(database, sql, -1, &statement, &sql) != SQLITE_OK) {
            return fail(error, "%s", sqlite3_errmsg(database));
        }
        if (!rowset_open(rows, statement, NULL, error)) {
            return false;
        }
        if (!sql_has_statement(sql)) {
            return true;
        }
        while (rowset_next(rows) != NULL) {
        }
        if (!rowset_check(rows, error)) {
            return false;
        }
        rowset_close(rows);
    }
}

int command_sql(int count, char **arguments, failure *error) {
    trace_filters filters;
    filter_options filtering = filter_options_for(&filters);
    int format = FORMAT_TABLE;
    int64_t top = TABLE_ROWS;
    rowset rows = {0};
    remarks said = {0};
    rendering job = {stdout, &rows, &said, false, 0};
    const option output[] = {
        FORMAT_OPTION(&format),
        {"top", .integer = &top, .placeholder = "N",
         .help = "The most rows in a table; 0 for all (default 1000)"},
        WIDE_OPTION(&job.wide),
        {0},
    };
    const command_syntax syntax = {
        .usage = "sql TRACE 'SELECT …' [options]",
        .description = "Prints the rows of a query. The trace is read-only; statements before the "
                       "last\nmay make temporary tables. To list the views:\n\n"
                       "  warplog sql TRACE \"SELECT name FROM sqlite_schema WHERE type = 'view'\"",
        .groups = {{"Filters", filtering.list}, {"Output", output}},
    };
    if (!options_parse(&syntax, &count, arguments, error)) {
        return options_exit_status(error);
    }
    job.most_rows = (size_t)top;
    trace *opened = count == 2 || fail(error, "sql takes a trace and one quoted query")
                        ? trace_open(arguments[0], &filters, error)
                        : NULL;
    bool done = opened != NULL && trace_warnings(opened, &said, error) &&
                open_rows(trace_database(opened), arguments[1], &rows, error) &&
                render((output_format)format, &job, error);
    rowset_close(&rows);
    remarks_free(&said);
    trace_close(opened);
    return done ? STATUS_DONE : STATUS_ERROR;
}
