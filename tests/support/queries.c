/* Tables as text, from a database or from a report's JSON. */
#include "tests/support/support.h"

#include "base/array.h"
#include "store/packed/module.h"
#include "tests/support/layouts.h"

#include <string.h>

static void append_row(sqlite3_str *table, sqlite3_stmt *statement) {
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *value = (const char *)sqlite3_column_text(statement, column);
        sqlite3_str_appendall(table, column ? "|" : "");
        if (sqlite3_column_type(statement, column) == SQLITE_FLOAT) {
            sqlite3_str_appendf(table, "%.9g", sqlite3_column_double(statement, column));
        } else {
            sqlite3_str_appendall(table, value ? value : "null");
        }
    }
}

/* Runs every statement, and returns the rows of all. `json` is bound to any parameter. */
static const char *tabulate(sqlite3 *database, const char *sql, const char *json) {
    sqlite3_str *table = sqlite3_str_new(database);
    const char *separator = "";
    while (*sql != '\0') {
        sqlite3_stmt *statement = NULL;
        int status = sqlite3_prepare_v2(database, sql, -1, &statement, &sql);
        if (statement != NULL) {
            sqlite3_bind_text(statement, 1, json, -1, SQLITE_STATIC);
            while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
                sqlite3_str_appendall(table, separator);
                append_row(table, statement);
                separator = "\n";
            }
        }
        if (status != SQLITE_DONE && status != SQLITE_OK) {
            fail_msg("SQL failed: %s", sqlite3_errmsg(database));
        }
        sqlite3_finalize(statement);
    }
    char *text = sqlite3_str_finish(table);
    const char *kept = format_text("%s", text ? text : "");
    sqlite3_free(text);
    return kept;
}

static const char *query_once(const char *path, const char *sql) {
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK) {
        fail_msg("cannot open %s", path);
    }
    sqlite3_busy_timeout(database, 10000);
    assert_int_equal(packed_register(database), SQLITE_OK);
    const char *table = tabulate(database, sql, NULL);
    sqlite3_close(database);
    return table;
}

static void check_layouts_agree(const char *subject, const char *first, const char *second) {
    size_t line = 0;
    size_t at = 0;
    for (; first[at] == second[at] && first[at] != '\0'; at++) {
        line = first[at] == '\n' ? at + 1 : line;
    }
    if (first[at] != second[at]) {
        fail_msg("the layouts differ on `%.500s`:\n%.500s\nbut the twin gives\n%.500s", subject,
                 first + line, second + line);
    }
}

static bool suits_both_layouts(const char *sql) {
    static const char *const words[] = {"PRAGMA",  "sqlite_", "packed_",     "ATTACH ",
                                        "INSERT ", "UPDATE ", "DELETE ",     "CREATE ",
                                        "DROP ",   "ALTER ",  "REPLACE INTO"};
    bool suits = uses_both_layouts();
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        suits = suits && strcasestr(sql, words[i]) == NULL;
    }
    return suits;
}

const char *query(const char *path, const char *sql) {
    /* The twin comes first, as a recording could finish in between. */
    const char *twin = suits_both_layouts(sql) ? twin_of_trace(path) : NULL;
    const char *table = query_once(path, sql);
    if (twin != NULL) {
        check_layouts_agree(sql, table, query_once(twin, sql));
    }
    return table;
}

static const char *query_json(const char *json, const char *sql) {
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    const char *create =
        tabulate(database,
                 "SELECT 'CREATE TABLE report AS SELECT ' || group_concat(printf("
                 "    'json_extract(value, ''$.\"%s\"'') AS \"%w\"', value, value)) ||"
                 "    ' FROM json_each(?1, ''$.rows'')' FROM json_each(?1, '$.columns')",
                 json);
    tabulate(database, create, json);
    tabulate(database,
             "CREATE TABLE warnings AS SELECT value AS text FROM json_each(?1, '$.warnings')",
             json);
    const char *table = tabulate(database, sql, NULL);
    sqlite3_close(database);
    return table;
}

/* Status 1 is a gate's verdict, and no error. */
static const char *run_for_json(const char *arguments) {
    return run_ok("warplog %s --format json || [ $? = 1 ]", arguments);
}

const char *query_command(const char *arguments, const char *sql) {
    const char *json = run_for_json(arguments);
    const char *twins = uses_both_layouts() ? twin_arguments(arguments) : NULL;
    const char *other = twins ? without_twin_paths(run_for_json(twins)) : json;
    if (strcmp(json, other) != 0) { /* perhaps only in the last digits of a real */
        const char *everything = "SELECT * FROM report; SELECT * FROM warnings";
        check_layouts_agree(arguments, query_json(json, everything), query_json(other, everything));
    }
    return query_json(json, sql);
}

const char *query_report(const char *arguments, const char *sql) {
    return query_command(format_text("report %s", arguments), sql);
}
