#include "analyzer/trace/trace.h"

#include "analyzer/trace/input.h"
#include "store/database.h"

#include <stdlib.h>

struct trace {
    trace_input input;
    trace_filters filters;
    sqlite3 *database;
};

static bool take_snapshot(trace *opened, const char *path, failure *error) {
    return sqlite3_exec(opened->database, "BEGIN; SELECT count(*) FROM main.meta", NULL, NULL,
                        NULL) == SQLITE_OK ||
           fail(error, "cannot read %s: %s", path, sqlite3_errmsg(opened->database));
}

trace *trace_open(const char *path, const trace_filters *filters, failure *error) {
    trace *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        (void)fail_memory(error);
        return NULL;
    }
    opened->filters = *filters;
    if (trace_input_prepare(path, &opened->input, error)) {
        opened->database = database_open_trace(opened->input.path, false, error);
    }
    if (opened->database == NULL || !take_snapshot(opened, path, error)) {
        trace_close(opened);
        return NULL;
    }
    return opened;
}

void trace_close(trace *opened) {
    if (opened != NULL) {
        sqlite3_close_v2(opened->database);
        trace_input_release(&opened->input);
        free(opened);
    }
}

sqlite3 *trace_database(const trace *opened) {
    return opened->database;
}

const trace_filters *trace_active_filters(const trace *opened) {
    return &opened->filters;
}

const char *trace_caveat(const trace *opened) {
    return opened->input.caveat.message[0] != '\0' ? opened->input.caveat.message : NULL;
}
