#include "analyzer/import/chrome/parser.h"

static const term no_keys[] = {{0}};
static const term header_keys[] = {
    TERM("traceEvents", FIELD_EVENTS),
    TERM("baseTimeNanoseconds", FIELD_BASE_TIME),
    TERM("distributedInfo", FIELD_DISTRIBUTED),
    TERM("host_name", FIELD_HOST),
    {0},
};
static const term distributed_keys[] = {
    TERM("rank", FIELD_RANK),
    TERM("world_size", FIELD_WORLD_SIZE),
    {0},
};
static const term event_keys[] = {
    TERM("ph", FIELD_PHASE),
    TERM("cat", FIELD_CATEGORY),
    TERM("name", FIELD_NAME),
    TERM("pid", FIELD_PID),
    TERM("tid", FIELD_TID),
    TERM("ts", FIELD_TIME),
    TERM("dur", FIELD_DURATION),
    TERM("args", FIELD_ARGUMENTS),
    TERM("id", FIELD_ID),
    TERM("id2", FIELD_SCOPED_ID),
    {0},
};
static const term scoped_id_keys[] = {
    TERM("local", FIELD_ID),
    TERM("global", FIELD_GLOBAL_ID),
    {0},
};
static const term argument_keys[] = {
    TERM("correlation", FIELD_CORRELATION),
    TERM("device", FIELD_DEVICE),
    TERM("stream", FIELD_STREAM),
    TERM("grid", FIELD_GRID),
    TERM("block", FIELD_BLOCK),
    TERM("registers per thread", FIELD_REGISTERS),
    TERM("shared memory", FIELD_SHARED_BYTES),
    TERM("graph id", FIELD_GRAPH),
    TERM("graph node id", FIELD_NODE),
    TERM("bytes", FIELD_BYTES),
    TERM("wait_on_stream", FIELD_EVENT_STREAM),
    TERM("wait_on_cuda_event_record_corr_id", FIELD_EVENT_CORRELATION),
    TERM("Bytes", FIELD_BYTES),
    TERM("Addr", FIELD_ADDRESS),
    TERM("Device Id", FIELD_DEVICE),
    TERM("Device Type", FIELD_DEVICE_TYPE),
    TERM("Total Allocated", FIELD_TOTAL_ALLOCATED),
    TERM("Total Reserved", FIELD_TOTAL_RESERVED),
    TERM("name", FIELD_LABEL),
    TERM("Collective name", FIELD_COLLECTIVE),
    TERM("Process Group Name", FIELD_COMMUNICATOR),
    TERM("Seq", FIELD_SEQUENCE),
    TERM("thread", FIELD_THREAD),
    TERM("domain", FIELD_DOMAIN),
    TERM("kind", FIELD_KIND),
    TERM("run", FIELD_RUN),
    TERM("depth", FIELD_DEPTH),
    TERM("pageable", FIELD_PAGEABLE),
    {0},
};
static const term *const keys_by_scope[] = {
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
    text_view key = {(const char *)bytes, length};
    parser->saw_token = true;
    parser->field = (field_id)term_meaning(keys_by_scope[scope], key, FIELD_NONE);
    parser->has_series_key = scope == SCOPE_ARGUMENTS && may_be_counter(&parser->event);
    return !parser->has_series_key || keep_text(parser, &parser->event, key, &parser->series_key);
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
