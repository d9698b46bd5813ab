/* What the answers to a script's requests share. */
#include "analyzer/memory/memory.h"

#include <stdio.h>
#include <string.h>

bool memory_chooses(const memory_request *request, const arena_state *arena) {
    const trace_filters *filters = trace_active_filters(request->opened);
    const arena_identity_row *identity = &arena->identity;
    return (!request->has_arenas || map_find(&request->arenas, identity->id) != NULL) &&
           (filters->device == CELL_NULL || filters->device == identity->device) &&
           (filters->process == CELL_NULL || filters->process == identity->process ||
            identity->process == CELL_NULL);
}

relation memory_table_begin(const memory_request *request, const char *names) {
    size_t width = 1;
    for (; *names != '\0'; names++) {
        width += *names == ' ';
    }
    return relation_empty(trace_workspace(request->opened)->pool, width);
}

const char *memory_table_end(const memory_request *request, const char *names, relation *rows,
                             bool done, failure *error) {
    heading columns = {0};
    while (done && *names != '\0') {
        char name[NAME_SIZE];
        size_t length = strcspn(names, " ~");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        done =
            heading_add(&columns, name, names[length] == '~' ? COLUMN_REAL : COLUMN_INTEGER, error);
        names += length + strspn(names + length, " ~");
    }
    if (!done) {
        relation_free(rows);
        return NULL;
    }
    return workspace_add_table(trace_workspace(request->opened), &columns, rows, error);
}

slicing slicing_of(time_span extent, int64_t most) {
    uint64_t total = lower((uint64_t)extent.end_ns - (uint64_t)extent.start_ns, INT64_MAX - 1);
    uint64_t length = total / (uint64_t)most + 1;
    return (slicing){extent.start_ns, (int64_t)(total / length) + 1, length};
}

int64_t slicing_index(const slicing *slices, int64_t time_ns) {
    uint64_t passed =
        time_ns > slices->start_ns ? (uint64_t)time_ns - (uint64_t)slices->start_ns : 0;
    return (int64_t)lower(passed / slices->length_ns, (uint64_t)slices->count - 1);
}

int64_t slicing_start(const slicing *slices, int64_t index) {
    return add_clamped(slices->start_ns,
                       (int64_t)lower((uint64_t)index * slices->length_ns, INT64_MAX));
}
