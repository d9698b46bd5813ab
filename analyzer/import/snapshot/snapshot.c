/* The importer of PyTorch memory snapshots. */
#include "analyzer/import/snapshot/snapshot.h"

#include "analyzer/import/importer.h"

static bool recognises(const char *path, const unsigned char *head, size_t length) {
    (void)path;
    return length >= 2 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5; /* PROTO, version */
}

static bool read_input(void *job, void *buffer, size_t capacity, size_t *length, failure *error) {
    return import_read(job, buffer, capacity, length, error);
}

static bool write_trace(const snapshot *taken, store *trace, failure *error) {
    snapshot_placement place = {store_add_process(trace, &PROCESS_ROW_EMPTY), 0, NULL};
    if (taken->first_unix_ns != CELL_NULL) {
        place.origin_unix_ns = taken->first_unix_ns;
        store_set_meta_integer(trace, "origin_unix_ns", taken->first_unix_ns);
        store_set_meta_integer(trace, "end_ns", taken->last_unix_ns - taken->first_unix_ns);
    }
    return snapshot_write(taken, trace, &place, error);
}

static bool read_snapshot(const char *path, store *trace, import_job *job, failure *error) {
    snapshot taken;
    bool ok =
        snapshot_read(&taken, path, read_input, job, error) && write_trace(&taken, trace, error);
    snapshot_free(&taken);
    return ok;
}

const importer snapshot_importer = {"pytorch snapshot", recognises, read_snapshot};
