#include "tests/fuzz/fuzz.h"

#include "analyzer/import/import.h"
#include "analyzer/trace/warnings.h"

#include <stdio.h>

/* The warnings replay its arenas. */
static void finish_and_read(store *written) {
    failure error;
    require(store_finish(written, &error));
    store_close(written);
    remarks said = {0};
    trace *opened = trace_open("t.db", &TRACE_NO_FILTERS, &error);
    require(opened != NULL && trace_warnings(opened, &said, &error));
    remarks_free(&said);
    trace_close(opened);
}

void fuzz_import(const uint8_t *bytes, size_t length) {
    static store *written;
    static unsigned inputs;
    FILE *file = fopen("input", "wbe");
    require(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    failure error = {0};
    written = written ? written : store_create("t.db", true, &error);
    require(written != NULL && (import_into("input", written, &error) || error.message[0] != '\0'));
    if (++inputs % INPUTS_PER_TRACE == 0) {
        finish_and_read(written);
        written = NULL;
    }
}
