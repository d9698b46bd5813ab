/* The importer of Chrome trace JSON, which is also what PyTorch's profiler (Kineto) writes. */
#include "analyzer/import/chrome/import.h"
#include "analyzer/import/chrome/parser.h"

#include <ctype.h>

/* September 2001. No clock that counts from boot gets this far. */
#define EARLIEST_UNIX_NS INT64_C(1000000000000000000)

typedef struct {
    chrome_import *import;
    host_writer *host;
    device_writer *device;
} timeline_writer;

static size_t skip_space(const unsigned char *text, size_t at, size_t length) {
    while (at < length && isspace(text[at])) {
        at++;
    }
    return at;
}

static bool recognises(const char *path, const unsigned char *head, size_t length) {
    (void)path;
    size_t first = skip_space(head, byte_order_mark_length(head, length), length);
    size_t second = skip_space(head, first + 1, length);
    if (first >= length || (head[first] != '{' && head[first] != '[')) {
        return false;
    }
    return second >= length || head[second] == head[first] + 2 /* the closing bracket */ ||
           head[second] == (head[first] == '{' ? '"' : '{');
}

static bool write_record(void *context, const event_record *record, failure *error) {
    timeline_writer *writer = context;
    if (writer->import->lanes.items[record->lane].key.kind >= LANE_CALL) {
        device_writer_add(writer->device, record);
        return true;
    }
    return host_writer_add(writer->host, record, error);
}

static bool write_timeline(chrome_import *import, failure *error) {
    timeline_writer writer = {import, host_writer_create(import), device_writer_create(import)};
    bool ok = ((writer.host != NULL && writer.device != NULL) || fail_memory(error)) &&
              record_sorter_drain(&import->timeline, import->job, write_record, &writer, error);
    host_writer_close(writer.host);
    device_writer_close(writer.device);
    return ok;
}

static void write_clock(const chrome_import *import, const field_set *header) {
    if (import->origin_ns > import->end_ns) {
        return;
    }
    store_set_meta_integer(import->trace, "end_ns", import->end_ns - import->origin_ns);
    int64_t base = field_count(header, FIELD_BASE_TIME);
    if (import->origin_ns >= EARLIEST_UNIX_NS) {
        store_set_meta_integer(import->trace, "origin_unix_ns", import->origin_ns);
    } else if (base > 0) {
        store_set_meta_integer(import->trace, "origin_unix_ns", base + import->origin_ns);
    }
}

static void write_problems(const chrome_import *import, const event_parser *parser) {
    if (parser->is_cut_off) {
        store_problem(import->trace, "incomplete file", CELL_NULL,
                      "it was cut off, so later events are missing", 1);
    }
    if (parser->damaged_places > 0) {
        store_problem(import->trace, "invalid JSON", CELL_NULL,
                      "what follows it in the same event was skipped", parser->damaged_places);
    }
    if (import->invalid_events > 0) {
        store_problem(import->trace, "invalid events", CELL_NULL,
                      "skipped for want of a usable phase, time or size", import->invalid_events);
    }
}

static bool check_is_trace(const chrome_import *import, const event_parser *parser,
                           failure *error) {
    if (import->events > 0 || (parser->has_events && !parser->is_bare_array)) {
        return true;
    }
    return fail(error,
                parser->is_cut_off ? "%s is cut off before its first trace event"
                                   : "%s is JSON, but holds no trace events",
                parser->path);
}

static bool read_trace(const char *path, store *trace, import_job *job, failure *error) {
    chrome_import import = {
        .trace = trace, .job = job, .origin_ns = INT64_MAX, .end_ns = INT64_MIN};
    event_parser parser = {
        .path = path, .on_event = gather_event, .context = &import, .error = error};
    bool ok = event_parser_run(&parser, job) && check_is_trace(&import, &parser, error) &&
              write_processes(&import, &parser.header, error) && write_timeline(&import, error) &&
              write_memory_events(&import, error);
    if (ok) {
        write_clock(&import, &parser.header);
        write_problems(&import, &parser);
    }
    fields_free(&parser.header);
    fields_free(&parser.event);
    record_sorter_free(&import.timeline);
    record_sorter_free(&import.memory);
    dictionary_free(&import.lane_keys);
    array_free(&import.lanes);
    array_free(&import.spelling);
    dictionary_free(&import.text_ids);
    map_free(&import.process_places);
    array_free(&import.processes);
    array_free(&import.thread_names);
    return ok;
}

const importer chrome_importer = {"chrome", recognises, read_trace};
