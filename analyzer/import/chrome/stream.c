/* Feeds the input to yajl, and starts it afresh after bad JSON: Kineto prints its events by hand,
 * and some versions leave in a bare `inf`, an empty value or an unescaped quote. */
#include "analyzer/import/chrome/parser.h"

#include "analyzer/import/chrome/json_memory.h"

enum {
    CHUNK_BYTES = 1 << 18
};

typedef struct {
    event_parser *parser;
    yajl_handle json;
    json_memory memory;
    size_t offset;       /* of the chunk in the input */
    size_t silent_bytes; /* since the last whole token */
    size_t matched;      /* of the boundary between events, while there is no `json` */
    bool is_past_events;
} json_stream;

size_t byte_order_mark_length(const unsigned char *text, size_t length) {
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Names read from stale memory hold control characters too. They become invalid UTF-8, which yajl
 * passes on and the store repairs. */
static void mask_control_characters(unsigned char *restrict bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = bytes[i];
        bool is_control = (byte < ' ') & (byte != '\n') & (byte != '\r') & (byte != '\t');
        bytes[i] = is_control ? 0xFF : byte;
    }
}

static void stop(json_stream *stream) {
    json_memory_free_all(&stream->memory);
    stream->json = NULL;
}

static void start(json_stream *stream) {
    event_parser *parser = stream->parser;
    stop(stream);
    parser->depth = 0;
    parser->field = FIELD_NONE;
    parser->in_event = parser->has_series_key = false;
    yajl_alloc_funcs functions = json_memory_functions(&stream->memory);
    stream->json = yajl_alloc(&event_parser_callbacks, &functions, parser);
    yajl_config(stream->json, yajl_dont_validate_strings, 1);
}

/* Starts as if the list of events had just opened and `bracket` had followed. */
static bool resume_at(json_stream *stream, unsigned char bracket) {
    const char *opening = stream->parser->is_bare_array ? "[" : "{\"traceEvents\":[";
    start(stream);
    return yajl_parse(stream->json, (const unsigned char *)opening, strlen(opening)) ==
               yajl_status_ok &&
           yajl_parse(stream->json, &bracket, 1) == yajl_status_ok;
}

static bool seek_next_event(json_stream *stream, const unsigned char *bytes, size_t length,
                            size_t *used) {
    static const unsigned char boundary[] = {'}', ',', '{'};
    for (*used = 0; *used < length && stream->matched < sizeof boundary; ++*used) {
        unsigned char byte = bytes[*used];
        if (byte == boundary[stream->matched]) {
            stream->matched++;
        } else if (byte > ' ') {
            stream->matched = byte == boundary[0];
        }
    }
    return stream->matched < sizeof boundary || resume_at(stream, '{');
}

static bool refuse(json_stream *stream, size_t position) {
    unsigned char *reason = yajl_get_error(stream->json, 0, NULL, 0);
    const char *text = (const char *)reason;
    failure_set(stream->parser->error, 0, "%s is not valid JSON near byte %zu: %.*s",
                stream->parser->path, position, (int)strcspn(text, "\n"), text);
    yajl_free_error(stream->json, reason);
    return false;
}

/* `last` is the last byte that yajl took before it gave up. */
static bool recover(json_stream *stream, unsigned char last) {
    event_parser *parser = stream->parser;
    bool between_events = parser->scopes[parser->depth] == SCOPE_EVENTS;
    if (between_events && (last == ']' || last == '{')) {
        return resume_at(stream, last); /* a comma too many or too few */
    }
    parser->damaged_places++;
    stream->is_past_events = !between_events && !parser->in_event;
    stream->matched = between_events || last == '}';
    stop(stream);
    bool has_essentials = parser->in_event && field_is_present(&parser->event, FIELD_TIME) &&
                          field_is_present(&parser->event, FIELD_NAME) &&
                          field_is_present(&parser->event, FIELD_TID) &&
                          parser->scopes[parser->depth] != SCOPE_EVENT;
    return !has_essentials || parser->on_event(parser->context, &parser->event, parser->error);
}

static bool parse(json_stream *stream, const unsigned char *bytes, size_t length, size_t *used) {
    yajl_status status = yajl_parse(stream->json, bytes, length);
    if (status != yajl_status_error) {
        *used = length;
        return status == yajl_status_ok;
    }
    *used = yajl_get_bytes_consumed(stream->json);
    *used = *used < length ? *used : length;
    return stream->parser->has_events ? recover(stream, *used ? bytes[*used - 1] : 0)
                                      : refuse(stream, stream->offset + *used);
}

static bool feed(json_stream *stream, unsigned char *bytes, size_t length) {
    event_parser *parser = stream->parser;
    mask_control_characters(bytes, length);
    parser->saw_token = false;
    size_t used = stream->offset == 0 ? byte_order_mark_length(bytes, length) : 0;
    for (size_t step = 0; used < length; used += step) {
        if (!(stream->json ? parse : seek_next_event)(stream, bytes + used, length - used, &step)) {
            return false;
        }
    }
    stream->offset += length;
    stream->silent_bytes = parser->saw_token || !stream->json ? 0 : stream->silent_bytes + length;
    return stream->silent_bytes < (size_t)MAX_TOKEN_MIB << 20 ||
           fail(parser->error, "%s has a value longer than the limit of %d MiB", parser->path,
                MAX_TOKEN_MIB);
}

__attribute__((noinline)) static bool read_all(json_stream *stream, import_job *job,
                                               unsigned char *chunk) {
    start(stream);
    bool ok = true;
    for (size_t length = 1; ok && length > 0;) {
        ok = import_read(job, chunk, CHUNK_BYTES, &length, stream->parser->error) &&
             feed(stream, chunk, length);
    }
    return ok;
}

static bool read_unless_out_of_memory(json_stream *stream, import_job *job, unsigned char *chunk) {
    if (setjmp(stream->memory.on_failure) != 0) {
        return fail_memory(stream->parser->error);
    }
    return read_all(stream, job, chunk);
}

bool event_parser_run(event_parser *parser, import_job *job) {
    json_stream stream = {.parser = parser};
    unsigned char *chunk = malloc(CHUNK_BYTES);
    bool ok = chunk ? read_unless_out_of_memory(&stream, job, chunk) : fail_memory(parser->error);
    parser->is_cut_off =
        import_was_cut_off(job) || (stream.json ? parser->depth > 0 : !stream.is_past_events);
    stop(&stream);
    free(chunk);
    return ok;
}
