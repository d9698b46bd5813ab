/* Follows yajl through a trace, gathering the fields of the header and of each event in turn. */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_PARSER_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_PARSER_H

#include "analyzer/import/chrome/fields.h"
#include "analyzer/import/importer.h"

#include <yajl/yajl_parse.h>

enum {
    MAX_NESTING = 256,
    MAX_TOKEN_MIB = 8
};

typedef enum {
    SCOPE_FILE,
    SCOPE_HEADER,
    SCOPE_DISTRIBUTED,
    SCOPE_EVENTS,
    SCOPE_EVENT,
    SCOPE_SCOPED_ID,
    SCOPE_ARGUMENTS,
    SCOPE_DIMENSIONS,
    SCOPE_IGNORED
} json_scope;

typedef struct {
    /* Set by the caller. */
    const char *path;
    bool (*on_event)(void *context, const field_set *event, failure *error);
    void *context;
    failure *error;

    /* What was found. */
    field_set header;
    bool has_events, is_bare_array, is_cut_off;
    int64_t damaged_places;

    field_set event;
    bool in_event, saw_token;
    field_id field; /* that the next value fills */
    bool has_series_key;
    text_place series_key;
    size_t depth;
    json_scope scopes[MAX_NESTING + 1];
} event_parser;

/* Their context is an event_parser. One that cancels the parse has filled in its `error`. */
extern const yajl_callbacks event_parser_callbacks;

/* Reads the job's whole input (stream.c). Bad JSON among the events costs only the rest of the
 * event that it is in, and counts in `damaged_places`. */
bool event_parser_run(event_parser *parser, import_job *job);

/* How many bytes of a byte-order mark the text starts with. */
size_t byte_order_mark_length(const unsigned char *text, size_t length);

#endif
