/* The values of one trace event, or of the file's header, as the file spells them. Numbers stay
 * text until they are wanted, so nothing passes through a double. */
#ifndef WARPLOG_ANALYZER_IMPORT_CHROME_FIELDS_H
#define WARPLOG_ANALYZER_IMPORT_CHROME_FIELDS_H

#include "base/array.h"

#include <stdint.h>
#include <string.h>

/* Times and sizes stay below this, so that a sum or difference of two can't overflow. */
#define NUMBER_LIMIT (INT64_C(1) << 62)

typedef enum {
    FIELD_NONE,
    /* The event's own. */
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_ID,
    FIELD_GLOBAL_ID,
    FIELD_ARGUMENTS,
    FIELD_SCOPED_ID,
    /* Its arguments. */
    FIELD_LABEL,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_CORRELATION,
    FIELD_GRID,
    FIELD_GRID_Y,
    FIELD_GRID_Z,
    FIELD_BLOCK,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,
    FIELD_REGISTERS,
    FIELD_SHARED_BYTES,
    FIELD_GRAPH,
    FIELD_NODE,
    FIELD_BYTES,
    FIELD_EVENT_STREAM,
    FIELD_EVENT_CORRELATION,
    FIELD_DEVICE_TYPE,
    FIELD_ADDRESS,
    FIELD_TOTAL_ALLOCATED,
    FIELD_TOTAL_RESERVED,
    FIELD_COLLECTIVE,
    FIELD_COMMUNICATOR,
    FIELD_SEQUENCE,
    FIELD_THREAD, /* from here on, what only `warplog export` writes */
    FIELD_DOMAIN,
    FIELD_KIND,
    FIELD_RUN,
    FIELD_DEPTH,
    FIELD_PAGEABLE,
    /* The header's. */
    FIELD_EVENTS,
    FIELD_BASE_TIME,
    FIELD_HOST,
    FIELD_DISTRIBUTED,
    FIELD_RANK,
    FIELD_WORLD_SIZE,
    FIELD_COUNT
} field_id;

typedef struct {
    const char *bytes;
    size_t length;
} text_view;

typedef struct {
    uint32_t offset, length;
} text_place;

typedef struct {
    text_place key, value;
} counter_series;

typedef struct {
    uint64_t present; /* a bit per field */
    text_place places[FIELD_COUNT];
    ARRAY(counter_series) series; /* every argument, if the event may be a counter */
    ARRAY(char) bytes;            /* each text is followed by a NUL */
} field_set;

static inline bool field_is_present(const field_set *fields, field_id field) {
    return fields->present >> field & 1;
}

static inline text_view place_text(const field_set *fields, text_place place) {
    return (text_view){fields->bytes.items + place.offset, place.length};
}

/* Empty where the field is absent. */
static inline text_view field_text(const field_set *fields, field_id field) {
    return field_is_present(fields, field) ? place_text(fields, fields->places[field])
                                           : (text_view){"", 0};
}

static inline bool text_is(text_view text, const char *other) {
    return text.length == strlen(other) && memcmp(text.bytes, other, text.length) == 0;
}

/* A list of these ends with {0}. */
typedef struct {
    const char *text;
    size_t length;
    int meaning;
} term;

#define TERM(text, meaning)                                                                        \
    { text, sizeof(text) - 1, meaning }

static inline int term_meaning(const term *terms, text_view text, int otherwise) {
    for (; terms->text != NULL; terms++) {
        if (terms->length == text.length && terms->text[0] == text.bytes[0] &&
            memcmp(terms->text, text.bytes, text.length) == 0) {
            return terms->meaning;
        }
    }
    return otherwise;
}

/* These give CELL_NULL for what is absent, no number, or out of range. */
int64_t field_integer(const field_set *fields, field_id field);
/* As field_integer, from 0 to below NUMBER_LIMIT. */
int64_t field_count(const field_set *fields, field_id field);
/* Reads microseconds, rounding to the nearest nanosecond. */
int64_t field_nanoseconds(const field_set *fields, field_id field);

/* False when out of memory. */
bool fields_keep_text(field_set *fields, text_view text, text_place *place);
void fields_clear(field_set *fields);
void fields_free(field_set *fields);

#endif
