/* Where events happened: processes, threads and devices. */
#include "analyzer/import/nsys/reader.h"

enum {
    ID_BITS = 24,
    ID_MASK = (1 << ID_BITS) - 1
};

int64_t nsys_pair(int64_t owner, int64_t number) {
    return (owner & INT32_MAX) << 32 | (number & UINT32_MAX);
}

int64_t nsys_process(nsys_reader *reader, int64_t global_id) {
    if (global_id == CELL_NULL) {
        return CELL_NULL;
    }
    int64_t key = global_id >> ID_BITS;
    const int64_t *known = map_find(&reader->processes, key);
    if (known != NULL) {
        return *known;
    }
    process_row process = PROCESS_ROW_EMPTY;
    process.pid = key & ID_MASK;
    int64_t id = store_add_process(reader->trace, &process);
    nsys_remember(reader, &reader->processes, key, id);
    sqlite3_bind_int64(reader->note_process, 1, key);
    sqlite3_bind_int64(reader->note_process, 2, id);
    sqlite3_bind_int(reader->note_process, 3, reader->reading_gpu_work);
    if (sqlite3_step(reader->note_process) != SQLITE_DONE) {
        nsys_fail_sqlite(reader);
    }
    sqlite3_reset(reader->note_process);
    return id;
}

track_row nsys_thread_track(nsys_reader *reader, int64_t global_id) {
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_OTHER;
    track.process = nsys_process(reader, global_id);
    track.thread = global_id == CELL_NULL ? CELL_NULL : global_id & ID_MASK;
    return track;
}

int64_t nsys_device(const nsys_reader *reader, int64_t global_id, int64_t number) {
    int64_t pid = (global_id >> ID_BITS) & ID_MASK; /* 0 for CELL_NULL */
    const int64_t *device =
        number == CELL_NULL ? NULL : map_find(&reader->devices, nsys_pair(pid, number));
    return device ? *device : number;
}

static void add_device(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    int64_t key = nsys_pair(sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1));
    nsys_remember(reader, &reader->devices, key, nsys_integer(row, 2));
}

bool nsys_read_devices(nsys_reader *reader) {
    return nsys_each_row(reader, "devices.sql", add_device, NULL);
}

static void describe_process(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    process_row process = PROCESS_ROW_EMPTY;
    process.id = nsys_integer(row, 0);
    process.pid = nsys_integer(row, 1);
    process.name = nsys_text_name(reader, row, 2);
    process.host = nsys_text_name(reader, row, 3);
    process.rank = nsys_integer(row, 4);
    process.world_size = nsys_integer(row, 5);
    store_append(reader->trace, TABLE_PROCESS_ROWS, &process);
}

static void name_thread(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    (void)state;
    track_row track = nsys_thread_track(reader, nsys_integer(row, 0));
    thread_row thread = {track.process, track.thread, nsys_text_name(reader, row, 1)};
    if (thread.process != CELL_NULL && thread.name != CELL_NULL) {
        store_append(reader->trace, TABLE_THREAD_ROWS, &thread);
    }
}

bool nsys_read_processes(nsys_reader *reader) {
    return nsys_each_row(reader, "processes.sql", describe_process, NULL) &&
           nsys_each_row(reader, "thread_names.sql", name_thread, NULL);
}
