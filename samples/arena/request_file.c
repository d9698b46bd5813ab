/* Reads and replays a file of requests. An id is any text, and may be used again once freed. */
#include "workloads.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    ACTION_FIELD,
    ID_FIELD,
    BYTES_FIELD,
    FIELD_COUNT,
    FIELD_SIZE = 128
};

typedef struct {
    char id[FIELD_SIZE];
    size_t request;
} live_id;

typedef struct {
    request_list *requests;
    void *live; /* a tsearch tree of live_id */
    char fields[FIELD_COUNT][FIELD_SIZE];
    size_t field_count;
    const char *problem;
} reader;

bool parse_size(const char *text, uint64_t *size) {
    static const char units[] = "KMGT";
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    *size = number << shift;
    return isdigit((unsigned char)*text) && end[unit != NULL] == '\0' &&
           number <= LARGEST_SIZE >> shift;
}

static int compare_ids(const void *one, const void *other) {
    return strcmp(one, other); /* a live_id starts with its id */
}

/* These return what is wrong, or NULL. */

static const char *append(request_list *requests, request added) {
    if (requests->count == requests->capacity) {
        size_t capacity = requests->capacity * 2 + 64;
        request *items = reallocarray(requests->items, capacity, sizeof *items);
        if (items == NULL) {
            return "out of memory";
        }
        requests->items = items;
        requests->capacity = capacity;
    }
    requests->items[requests->count++] = added;
    return NULL;
}

static const char *read_alloc(reader *self) {
    uint64_t bytes;
    if (!parse_size(self->fields[BYTES_FIELD], &bytes)) {
        return "bytes must be a whole number, at most 1024T";
    }
    if (tfind(self->fields[ID_FIELD], &self->live, compare_ids) != NULL) {
        return "this id is already allocated";
    }
    live_id *entry = malloc(sizeof *entry);
    if (entry == NULL) {
        return "out of memory";
    }
    memcpy(entry->id, self->fields[ID_FIELD], FIELD_SIZE);
    entry->request = self->requests->count;
    if (tsearch(entry, &self->live, compare_ids) == NULL) {
        free(entry);
        return "out of memory";
    }
    return append(self->requests, (request){.bytes = bytes});
}

static const char *read_free(reader *self) {
    live_id **found = tfind(self->fields[ID_FIELD], &self->live, compare_ids);
    if (found == NULL) {
        return "this id is not allocated";
    }
    live_id *entry = *found;
    request undoing = {.frees = true,
                       .allocation = entry->request,
                       .bytes = self->requests->items[entry->request].bytes};
    tdelete(entry, &self->live, compare_ids);
    free(entry);
    return append(self->requests, undoing);
}

static const char *read_row(reader *self) {
    const char *action = self->fields[ACTION_FIELD];
    bool has_id = self->fields[ID_FIELD][0] != '\0';
    if (strcasecmp(action, "alloc") == 0 && has_id) {
        return read_alloc(self);
    }
    if (strcasecmp(action, "free") == 0 && has_id) {
        return read_free(self);
    }
    bool is_header =
        strcasecmp(action, "action") == 0 && strcasecmp(self->fields[ID_FIELD], "id") == 0;
    bool is_blank = action[0] == '\0' && !has_id && self->fields[BYTES_FIELD][0] == '\0';
    return is_header || is_blank ? NULL : "expected alloc,ID,BYTES or free,ID";
}

static void on_field(void *text, size_t length, void *context) {
    reader *self = context;
    if (self->field_count < FIELD_COUNT && length >= FIELD_SIZE) {
        self->problem = "a field is longer than 127 bytes";
    } else if (self->field_count < FIELD_COUNT && length > 0) {
        memcpy(self->fields[self->field_count], text, length);
    } else if (length > 0) {
        self->problem = "expected at most three fields";
    }
    self->field_count++;
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    reader *self = context;
    if (self->problem == NULL) {
        self->problem = read_row(self);
    }
    memset(self->fields, 0, sizeof self->fields);
    self->field_count = 0;
}

/* Parses line by line, so that a problem has a line number. */
static size_t read_lines(FILE *file, struct csv_parser *parser, reader *self) {
    char *line = NULL;
    size_t room = 0;
    size_t number = 0;
    for (ssize_t read; self->problem == NULL && (read = getline(&line, &room, file)) > 0;) {
        size_t mark = ++number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        size_t length = (size_t)read - mark;
        if (memchr(line + mark, '\0', length) != NULL) {
            self->problem = "this is not UTF-8 text";
        } else if (csv_parse(parser, line + mark, length, on_field, on_row, self) != length ||
                   csv_fini(parser, on_field, on_row, self) != 0) {
            self->problem = "a quote is misplaced or never closed";
        }
    }
    free(line);
    return number;
}

bool read_requests(const char *path, request_list *requests) {
    struct csv_parser parser;
    FILE *file = csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0 ? fopen(path, "rb") : NULL;
    reader self = {.requests = requests};
    size_t line = file ? read_lines(file, &parser, &self) : 0;
    bool usable = false;
    if (file == NULL || ferror(file)) {
        fprintf(stderr, "cannot read %s: %s\n", path, strerror(errno));
    } else if (self.problem != NULL) {
        fprintf(stderr, "%s, line %zu: %s\n", path, line, self.problem);
    } else if (requests->count == 0) {
        fprintf(stderr, "%s holds no requests\n", path);
    } else {
        usable = true;
    }
    if (file != NULL) {
        fclose(file);
    }
    csv_free(&parser);
    tdestroy(self.live, free);
    return usable;
}

uint64_t peak_of_requests(const request_list *requests, uint64_t alignment) {
    uint64_t live = 0;
    uint64_t peak = 0;
    for (size_t index = 0; index < requests->count && peak < LARGEST_SIZE; index++) {
        uint64_t bytes = charged_bytes(requests->items[index].bytes, alignment);
        live = requests->items[index].frees ? live - bytes : live + bytes;
        peak = live > peak ? live : peak;
    }
    return peak;
}

bool replay_requests(allocator *arena, request_list *requests) {
    for (size_t index = 0; index < requests->count; index++) {
        request *next = &requests->items[index];
        if (next->frees) {
            allocator_free(arena, requests->items[next->allocation].held);
            continue;
        }
        next->held = allocator_alloc(arena, next->bytes, 0);
        if (next->held == NULL) {
            return false;
        }
    }
    return true;
}
