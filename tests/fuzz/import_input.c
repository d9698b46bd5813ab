#include "tests/fuzz/fuzz.h"

#include "analyzer/import/import.h"
#include "analyzer/trace/warnings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void fuzz_import(const uint8_t *bytes, size_t length) {
    FILE *file = fopen("input", "wbe");
    if (file == NULL || fwrite(bytes, 1, length, file) != length || fclose(file) != 0) {
        abort();
    }
    unlink("t.db");
    failure error = {0};
    if (!import_file("input", "t.db", (import_options){0}, &error)) {
        if (error.message[0] == '\0' || access("t.db", F_OK) == 0) {
            abort();
        }
        return;
    }
    /* The warnings replay its arenas. */
    remarks said = {0};
    trace *opened = trace_open("t.db", &TRACE_NO_FILTERS, &error);
    if (opened == NULL || !trace_warnings(opened, &said, &error)) {
        abort();
    }
    remarks_free(&said);
    trace_close(opened);
}
