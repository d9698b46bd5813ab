/* From a pickle's dictionaries to a snapshot, for the layouts of PyTorch 1.13 and later. */
#include "analyzer/import/snapshot/snapshot.h"

#include <string.h>

#define VALUE_LIMIT (INT64_C(1) << 61)

enum {
    MAX_DEVICES = 1024,
    MAX_OPEN_ANNOTATIONS = 256
};

typedef struct {
    snapshot *taken;
    const pickle *data;
    const char *path;
    failure *error;
    map lists_read;
} snapshot_reader;

static bool fail_invalid(snapshot_reader *reader, const char *what) {
    return fail(reader->error, "%s is not a valid PyTorch memory snapshot: %s", reader->path, what);
}

static bool is_in_range(int64_t value) {
    return value >= 0 && value < VALUE_LIMIT;
}

/* A pickle can refer to one list many times over, and so claim far more than it holds. */
static bool read_list_once(snapshot_reader *reader, pickle_value value, pickle_list *list) {
    *list = pickle_items(reader->data, value);
    int64_t *times = map_insert(&reader->lists_read, value);
    if (times == NULL) {
        return fail_memory(reader->error);
    }
    return list->count == 0 || ++*times == 1 || fail_invalid(reader, "it has a list twice");
}

static snapshot_device *find_device(snapshot_reader *reader, int64_t number) {
    if (number < 0 || number >= MAX_DEVICES) {
        (void)fail_invalid(reader, "a device number is missing or out of range");
        return NULL;
    }
    while (reader->taken->devices.count <= (size_t)number) {
        if (!array_push(&reader->taken->devices, (snapshot_device){0})) {
            (void)fail_memory(reader->error);
            return NULL;
        }
    }
    return &reader->taken->devices.items[number];
}

static bool add_entry(snapshot_reader *reader, entry_list *list, const snapshot_entry *entry) {
    if (!is_in_range(entry->bytes) ||
        (entry->kind != ENTRY_OUT_OF_MEMORY && !is_in_range(entry->address))) {
        return fail_invalid(reader, "an address or size is missing or out of range");
    }
    return array_push(list, *entry) || fail_memory(reader->error);
}

static int64_t read_time(snapshot_reader *reader, pickle_value record) {
    snapshot *taken = reader->taken;
    int64_t microseconds = pickle_get_integer(reader->data, record, "time_us");
    if (microseconds <= 0 || microseconds >= INT64_MAX / 2000) {
        return CELL_NULL;
    }
    int64_t time = microseconds * 1000;
    if (taken->first_unix_ns == CELL_NULL || time < taken->first_unix_ns) {
        taken->first_unix_ns = time;
    }
    taken->last_unix_ns = time > taken->last_unix_ns ? time : taken->last_unix_ns;
    return time;
}

/* Until 2.1 a block has no address, and its frames and requested size are under "history". */
static bool read_block(snapshot_reader *reader, snapshot_device *device, pickle_value record,
                       snapshot_entry *block) {
    const pickle *data = reader->data;
    pickle_list history = pickle_items(data, pickle_get(data, record, "history"));
    pickle_value origin = history.count > 0 ? history.items[0] : record;
    block->extent = pickle_get_integer(data, record, "size");
    block->frames = pickle_get(data, origin, "frames");
    block->bytes = pickle_get_integer(data, origin, history.count ? "real_size" : "requested_size");
    if (!is_in_range(block->extent) || !is_in_range(block->address)) {
        return fail_invalid(reader, "a block's size is missing or out of range");
    }
    if (block->bytes <= 0 || block->bytes > block->extent) {
        block->bytes = block->extent;
    }
    return strcmp(pickle_get_text(data, record, "state"), "inactive") == 0 ||
           add_entry(reader, &device->blocks, block);
}

static bool read_segment(snapshot_reader *reader, pickle_value record) {
    const pickle *data = reader->data;
    bool is_expandable = pickle_get_integer(data, record, "is_expandable") > 0;
    snapshot_entry segment = {.kind = is_expandable ? ENTRY_SEGMENT_MAP : ENTRY_SEGMENT_ALLOC,
                              .address = pickle_get_integer(data, record, "address"),
                              .bytes = pickle_get_integer(data, record, "total_size"),
                              .stream = pickle_get_integer(data, record, "stream")};
    snapshot_device *device = find_device(reader, pickle_get_integer(data, record, "device"));
    pickle_list blocks;
    if (device == NULL || !add_entry(reader, &device->segments, &segment) ||
        !read_list_once(reader, pickle_get(data, record, "blocks"), &blocks)) {
        return false;
    }
    /* Blocks tile their segment. */
    snapshot_entry block = {
        .kind = ENTRY_ALLOC, .address = segment.address, .stream = segment.stream};
    for (size_t i = 0; i < blocks.count; i++) {
        if (!read_block(reader, device, blocks.items[i], &block)) {
            return false;
        }
        block.address += block.extent;
    }
    return true;
}

static entry_kind read_action(snapshot_reader *reader, pickle_value record) {
    static const struct {
        const char *action;
        entry_kind kind;
    } actions[] = {
        {"alloc", ENTRY_ALLOC},
        {"free_requested", ENTRY_IGNORED},
        {"free_completed", ENTRY_FREE},
        {"segment_alloc", ENTRY_SEGMENT_ALLOC},
        {"segment_free", ENTRY_SEGMENT_FREE},
        {"segment_map", ENTRY_SEGMENT_MAP},
        {"segment_unmap", ENTRY_SEGMENT_UNMAP},
        {"oom", ENTRY_OUT_OF_MEMORY},
        {"snapshot", ENTRY_IGNORED},
        {"user_defined", ENTRY_IGNORED},
    };
    const char *action = pickle_get_text(reader->data, record, "action");
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(action, actions[i].action) == 0) {
            return actions[i].kind;
        }
    }
    reader->taken->unknown_entries++;
    return ENTRY_IGNORED;
}

static bool read_history(snapshot_reader *reader, size_t number, pickle_value list) {
    const pickle *data = reader->data;
    snapshot_device *device = find_device(reader, (int64_t)number);
    pickle_list records;
    if (device == NULL || !read_list_once(reader, list, &records)) {
        return false;
    }
    for (size_t i = 0; i < records.count; i++) {
        pickle_value record = records.items[i];
        snapshot_entry entry = {.kind = read_action(reader, record)};
        if (entry.kind == ENTRY_IGNORED) {
            continue;
        }
        bool has_failed = entry.kind == ENTRY_OUT_OF_MEMORY;
        entry.frames = pickle_get(data, record, "frames");
        entry.address = pickle_get_integer(data, record, has_failed ? "device_free" : "addr");
        entry.bytes = pickle_get_integer(data, record, "size");
        entry.stream = pickle_get_integer(data, record, "stream");
        entry.unix_ns = read_time(reader, record);
        if (!add_entry(reader, &device->history, &entry)) {
            return false;
        }
    }
    return true;
}

/* They name no thread, so an end goes with the newest start of its name. */
static bool read_annotations(snapshot_reader *reader, pickle_list records) {
    snapshot *taken = reader->taken;
    size_t open[MAX_OPEN_ANNOTATIONS], depth = 0;
    for (size_t i = 0; i < records.count; i++) {
        const char *name = pickle_get_text(reader->data, records.items[i], "name");
        const char *stage = pickle_get_text(reader->data, records.items[i], "stage");
        int64_t time = read_time(reader, records.items[i]);
        if (time == CELL_NULL) {
            continue;
        }
        if (strcmp(stage, "START") == 0 && depth < MAX_OPEN_ANNOTATIONS) {
            snapshot_annotation begun = {name, time, CELL_NULL, (int64_t)depth};
            open[depth++] = taken->annotations.count;
            if (!array_push(&taken->annotations, begun)) {
                return fail_memory(reader->error);
            }
        }
        for (size_t at = strcmp(stage, "END") == 0 ? depth : 0; at-- > 0;) {
            snapshot_annotation *begun = &taken->annotations.items[open[at]];
            if (begun->name == name) { /* the pickle keeps each text once */
                begun->end_unix_ns = time > begun->start_unix_ns ? time : begun->start_unix_ns;
                memmove(open + at, open + at + 1, (--depth - at) * sizeof *open);
                break;
            }
        }
    }
    return true;
}

static bool read_contents(snapshot_reader *reader) {
    const pickle *data = reader->data;
    /* torch.cuda.memory_snapshot() gives the segments alone. */
    bool is_bare = data->nodes.items[data->root].kind == PICKLE_LIST;
    pickle_value list = is_bare ? data->root : pickle_get(data, data->root, "segments");
    pickle_list segments = pickle_items(data, list);
    if (data->nodes.items[list].kind != PICKLE_LIST ||
        (is_bare && (segments.count == 0 || !pickle_get(data, segments.items[0], "blocks")))) {
        return fail(reader->error, "%s is a pickle, but not a PyTorch memory snapshot",
                    reader->path);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < segments.count; i++) {
        ok = read_segment(reader, segments.items[i]);
    }
    pickle_list histories = pickle_items(data, pickle_get(data, data->root, "device_traces"));
    for (size_t i = 0; ok && i < histories.count; i++) {
        ok = read_history(reader, i, histories.items[i]);
    }
    pickle_value annotations = pickle_get(data, data->root, "external_annotations");
    return ok && read_annotations(reader, pickle_items(data, annotations));
}

bool snapshot_read(snapshot *taken, const char *path, pickle_source *source, void *context,
                   failure *error) {
    *taken = (snapshot){.first_unix_ns = CELL_NULL, .last_unix_ns = CELL_NULL};
    snapshot_reader reader = {.taken = taken, .data = &taken->data, .path = path, .error = error};
    bool ok = pickle_read(&taken->data, path, source, context, error) && read_contents(&reader);
    map_free(&reader.lists_read);
    return ok;
}

void snapshot_free(snapshot *taken) {
    for (size_t i = 0; i < taken->devices.count; i++) {
        array_free(&taken->devices.items[i].history);
        array_free(&taken->devices.items[i].segments);
        array_free(&taken->devices.items[i].blocks);
    }
    array_free(&taken->devices);
    array_free(&taken->annotations);
    pickle_free(&taken->data);
}
