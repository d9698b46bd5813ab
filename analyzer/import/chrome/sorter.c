#include "analyzer/import/chrome/sorter.h"

#include "base/path.h"
#include "base/scratch_folder.h"

#include <errno.h>
#include <unistd.h>

enum {
    WINDOW_RECORDS = 256
};

/* A sorted run as it is read. */
typedef struct {
    const event_record *next, *end;
    event_record *window;
    size_t file_next, file_end; /* the records that are still in the file */
} run_cursor;

static int compare_records(const void *left, const void *right) {
    const event_record *a = left, *b = right;
    if (a->start_ns != b->start_ns) {
        return a->start_ns < b->start_ns ? -1 : 1;
    }
    if (a->duration_ns != b->duration_ns) {
        return a->duration_ns > b->duration_ns ? -1 : 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

static void sort_newest(record_sorter *sorter) {
    qsort(sorter->newest.items, sorter->newest.count, sizeof(event_record), compare_records);
}

static bool open_runs(record_sorter *sorter, failure *error) {
    scratch_folder folder;
    char path[PATH_MAX];
    if (scratch_folder_create(&folder, error) && path_format(path, error, "%s/runs", folder.path)) {
        sorter->runs = fopen(path, "w+be");
        if (sorter->runs == NULL) {
            failure_set(error, errno, "cannot create %s", path);
        }
    }
    scratch_folder_remove(&folder);
    return sorter->runs != NULL;
}

static bool write_run(record_sorter *sorter, failure *error) {
    if (sorter->runs == NULL && !open_runs(sorter, error)) {
        return false;
    }
    sort_newest(sorter);
    if (fwrite(sorter->newest.items, sizeof(event_record), SORTER_RUN_RECORDS, sorter->runs) !=
            SORTER_RUN_RECORDS ||
        fflush(sorter->runs) != 0) {
        return fail_errno(error, errno, "cannot write a temporary file (TMPDIR says where)");
    }
    sorter->run_count++;
    sorter->newest.count = 0;
    return true;
}

bool record_sorter_add(record_sorter *sorter, const event_record *record, failure *error) {
    return (sorter->newest.count < SORTER_RUN_RECORDS || write_run(sorter, error)) &&
           (array_push(&sorter->newest, *record) || fail_memory(error));
}

static bool refill(const record_sorter *sorter, run_cursor *run, failure *error) {
    _Static_assert(SORTER_RUN_RECORDS % WINDOW_RECORDS == 0, "a run is whole windows");
    if (run->next != run->end || run->file_next == run->file_end) {
        return true;
    }
    size_t bytes = WINDOW_RECORDS * sizeof(event_record);
    ssize_t got = pread(fileno(sorter->runs), run->window, bytes,
                        (off_t)(run->file_next * sizeof(event_record)));
    run->file_next += WINDOW_RECORDS;
    run->next = run->window;
    run->end = run->window + WINDOW_RECORDS;
    return got == (ssize_t)bytes ||
           fail_errno(error, got < 0 ? errno : EIO, "cannot read a temporary file");
}

static void sift_down(run_cursor *heap, size_t count, size_t at) {
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && compare_records(heap[child + 1].next, heap[child].next) < 0;
        if (compare_records(heap[at].next, heap[child].next) < 0) {
            return;
        }
        run_cursor parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

bool record_sorter_visit(record_sorter *sorter, record_visitor *visit, void *context,
                         failure *error) {
    if (sorter->newest.count == 0) {
        return true;
    }
    sort_newest(sorter);
    size_t count = sorter->run_count + 1;
    run_cursor *heap = calloc(count, sizeof *heap);
    event_record *windows = calloc(count * WINDOW_RECORDS, sizeof *windows);
    bool ok = (heap != NULL && windows != NULL) || fail_memory(error);
    for (size_t i = count; ok && i-- > 0;) {
        if (i == sorter->run_count) {
            heap[i].next = sorter->newest.items;
            heap[i].end = sorter->newest.items + sorter->newest.count;
        } else {
            heap[i].window = windows + i * WINDOW_RECORDS;
            heap[i].file_next = i * SORTER_RUN_RECORDS;
            heap[i].file_end = heap[i].file_next + SORTER_RUN_RECORDS;
            ok = refill(sorter, &heap[i], error);
            sift_down(heap, count, i);
        }
    }
    while (ok && count > 0) {
        ok = visit(context, heap[0].next++, error) && refill(sorter, &heap[0], error);
        if (heap[0].next == heap[0].end) {
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(windows);
    free(heap);
    return ok;
}

void record_sorter_free(record_sorter *sorter) {
    array_free(&sorter->newest);
    if (sorter->runs != NULL) {
        fclose(sorter->runs);
    }
    *sorter = (record_sorter){0};
}
