#include "analyzer/import/chrome/parser.h"

typedef struct {
    const char *text;
    size_t length;
    field_id field;
} known_key;

#define KEY(text, field)                                                                           \
    { text, sizeof(text) - 1, field }

static const known_key no_keys[] = {{0}};
static const known_key header_keys[] = {
    KEY("traceEvents", FIELD_EVENTS),
    KEY("baseTimeNanoseconds", FIELD_BASE_TIME),
    KEY("distributedInfo", FIELD_DISTRIBUTED),
    KEY("host_name", FIELD_HOST),
    {0},
};
static const known_key distributed_keys[] = {
    KEY("rank", FIELD_RANK),
    KEY("world_size", FIELD_WORLD_SIZE),
    {0},
};
static const known_key event_keys[] = {
    KEY("ph", FIELD_PHASE),
    KEY("cat", FIELD_CATEGORY),
    KEY("name", FIELD_NAME),
    KEY("pid", FIELD_PID),
    KEY("tid", FIELD_TID),
    KEY("ts", FIELD_TIME),
    KEY("dur", FIELD_DURATION),
    KEY("args", FIELD_ARGUMENTS),
    KEY("id", FIELD_ID),
    KEY("id2", FIELD_SCOPED_ID),
    {0},
};
static const known_key scoped_id_keys[] = {
    KEY("local", FIELD_ID),
    KEY("global", FIELD_GLOBAL_ID),
    {0},
};
static const known_key argument_keys[] = {
    KEY("correlation", FIELD_CORRELATION),
    KEY("device", FIELD_DEVICE),
    KEY("stream", FIELD_STREAM),
    KEY("grid", FIELD_GRID),
    KEY("block", FIELD_BLOCK),
    KEY("registers per thread", FIELD_REGISTERS),
    KEY("shared memory", FIELD_SHARED_BYTES),
    KEY("graph id", FIELD_GRAPH),
    KEY("graph node id", FIELD_NODE),
    KEY("bytes", FIELD_BYTES),
    KEY("wait_on_stream", FIELD_EVENT_STREAM),
    KEY("wait_on_cuda_event_record_corr_id", FIELD_EVENT_CORRELATION),
    KEY("Bytes", FIELD_BYTES),
    KEY("Addr", FIELD_ADDRESS),
    KEY("Device Id", FIELD_DEVICE),
    KEY("Device Type", FIELD_DEVICE_TYPE),
    KEY("Total Allocated", FIELD_TOTAL_ALLOCATED),
    KEY("Total Reserved", FIELD_TOTAL_RESERVED),
    KEY("name", FIELD_LABEL),
    KEY("Collective name", FIELD_COLLECTIVE),
    KEY("Process Group Name", FIELD_COMMUNICATOR),
    KEY("Seq", FIELD_SEQUENCE),
    KEY("thread", FIELD_THREAD),
    KEY("domain", FIELD_DOMAIN),
    KEY("kind", FIELD_KIND),
    KEY("run", FIELD_RUN),
    KEY("depth", FIELD_DEPTH),
    KEY("pageable", FIELD_PAGEABLE),
    {0},
};
static const known_key *const keys_by_scope[] = {
    [SCOPE_FILE] = no_keys,
    [SCOPE_HEADER] = header_keys,
    [SCOPE_DISTRIBUTED] = distributed_keys,
    [SCOPE_EVENTS] = no_keys,
    [SCOPE_EVENT] = event_keys,
    [SCOPE_SCOPED_ID] = scoped_id_keys,
    [SCOPE_ARGUMENTS] = argument_keys,
    [SCOPE_DIMENSIONS] = no_keys,
    [SCOPE_IGNORED] = no_keys,
};

static bool keep_text(event_parser *parser, field_set *fields, text_view text, text_place *place) {
    if (fields->bytes.count > (size_t)MAX_TOKEN_MIB << 20) {
        return fail(parser->error, "%s has an event larger than the limit of %d MiB", parser->path,
                    MAX_TOKEN_MIB);
    }
    return fields_keep_text(fields, text, place) || fail_memory(parser->error);
}

/* The arguments can come before the phase. */
static bool may_be_counter(const field_set *event) {
    return !field_is_present(event, FIELD_PHASE) || field_text(event, FIELD_PHASE).bytes[0] == 'C';
}

static int on_key(void *context, const unsigned char *bytes, size_t length) {
    event_parser *parser = context;
    json_scope scope = parser->scopes[parser->depth];
    const known_key *key = keys_by_scope[scope];
    while (key->text != NULL && (key->length != length || key->text[0] != (char)bytes[0] ||
                                 memcmp(key->text, bytes, length) != 0)) {
        key++;
    }
    parser->saw_token = true;
    parser->field = key->field;
    parser->has_series_key = scope == SCOPE_ARGUMENTS && may_be_counter(&parser->event);
    return !parser->has_series_key ||
           keep_text(parser, &parser->event, (text_view){(const char *)bytes, length},
                     &parser->series_key);
}

static bool keep_value(event_parser *parser, text_view text) {
    field_set *fields = parser->in_event ? &parser->event : &parser->header;
    field_id field = parser->field;
    if (!keep_text(parser, fields, text, &fields->places[field])) {
        return false;
    }
    fields->present |= UINT64_C(1) << field;
    bool has_next = parser->scopes[parser->depth] == SCOPE_DIMENSIONS && field != FIELD_GRID_Z &&
                    field != FIELD_BLOCK_Z;
    parser->field = has_next ? field + 1 : FIELD_NONE;
    return !parser->has_series_key ||
           array_push(&fields->series,
                      (counter_series){parser->series_key, fields->places[field]}) ||
           fail_memory(parser->error);
}

static int on_number(void *context, const char *bytes, size_t length) {
    event_parser *parser = context;
    parser->saw_token = true;
    return (parser->field == FIELD_NONE && !parser->has_series_key) ||
           keep_value(parser, (text_view){bytes, length});
}

static int on_string(void *context, const unsigned char *bytes, size_t length) {
    return on_number(context, (const char *)bytes, length);
}

static int on_null(void *context) {
    event_parser *parser = context;
    parser->saw_token = true;
    return true;
}

static int on_boolean(void *context, int value) {
    (void)value;
    return on_null(context);
}

static bool enter(event_parser *parser, json_scope scope) {
    if (parser->depth == MAX_NESTING) {
        return fail(parser->error, "%s is nested deeper than the limit of %d levels", parser->path,
                    MAX_NESTING);
    }
    parser->saw_token = true;
    parser->scopes[++parser->depth] = scope;
    parser->has_series_key = false;
    if (scope != SCOPE_DIMENSIONS) {
        parser->field = FIELD_NONE;
    }
    return true;
}

static int on_object(void *context) {
    event_parser *parser = context;
    if (parser->scopes[parser->depth] == SCOPE_EVENTS) {
        fields_clear(&parser->event);
        parser->in_event = true;
        return enter(parser, SCOPE_EVENT);
    }
    switch (parser->field) {
    case FIELD_ARGUMENTS:
        return enter(parser, SCOPE_ARGUMENTS);
    case FIELD_SCOPED_ID:
        return enter(parser, SCOPE_SCOPED_ID);
    case FIELD_DISTRIBUTED:
        return enter(parser, SCOPE_DISTRIBUTED);
    default:
        return enter(parser, parser->depth == 0 ? SCOPE_HEADER : SCOPE_IGNORED);
    }
}

static int on_array(void *context) {
    event_parser *parser = context;
    if (parser->depth == 0 || parser->field == FIELD_EVENTS) {
        parser->is_bare_array = parser->depth == 0;
        parser->has_events = true;
        return enter(parser, SCOPE_EVENTS);
    }
    bool is_dimensions = parser->field == FIELD_GRID || parser->field == FIELD_BLOCK;
    return enter(parser, is_dimensions ? SCOPE_DIMENSIONS : SCOPE_IGNORED);
}

static int on_close(void *context) {
    event_parser *parser = context;
    parser->saw_token = true;
    parser->field = FIELD_NONE;
    parser->has_series_key = false;
    if (parser->scopes[parser->depth--] != SCOPE_EVENT) {
        return true;
    }
    parser->in_event = false;
    return parser->on_event(parser->context, &parser->event, parser->error);
}

const yajl_callbacks event_parser_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};
