/* Reads a pickle that holds plain data: numbers, strings, lists, tuples, sets and dictionaries, in
 * protocols 2 to 5. Any opcode that would import, call or build an object is an error.
 *
 *     pickle data = {0};
 *     if (pickle_read(&data, path, source, context, &error)) {
 *         pickle_list segments = pickle_items(&data, pickle_get(&data, data.root, "segments"));
 *     }
 *     pickle_free(&data);
 *
 * Asking a value for what it doesn't have gives PICKLE_NONE, an empty list or text, or CELL_NULL.
 */
#ifndef WARPLOG_ANALYZER_IMPORT_SNAPSHOT_PICKLE_H
#define WARPLOG_ANALYZER_IMPORT_SNAPSHOT_PICKLE_H

#include "base/array.h"
#include "base/dictionary.h"
#include "base/failure.h"

#include <stdint.h>

/* Values are shared, and may contain themselves. */
typedef uint32_t pickle_value;
enum {
    PICKLE_NONE = 0
};

typedef enum {
    PICKLE_OTHER,
    PICKLE_INTEGER,
    PICKLE_TEXT,
    PICKLE_LIST,
    PICKLE_DICTIONARY /* its items are keys and values in turn */
} pickle_kind;

typedef struct {
    pickle_kind kind;
    uint32_t count;
    union {
        int64_t integer; /* of a text, its number in `texts` */
        pickle_value *items;
    };
} pickle_node;

typedef struct {
    ARRAY(pickle_node) nodes;
    dictionary texts;
    pickle_value root;
} pickle;

typedef struct {
    const pickle_value *items;
    size_t count;
} pickle_list;

/* Fills `buffer` with the input's next bytes, and sets `*length` to 0 at its end. */
typedef bool pickle_source(void *context, void *buffer, size_t capacity, size_t *length,
                           failure *error);

/* `path` is for messages. */
bool pickle_read(pickle *data, const char *path, pickle_source *source, void *context,
                 failure *error);
void pickle_free(pickle *data);

pickle_list pickle_items(const pickle *data, pickle_value list);
pickle_value pickle_get(const pickle *data, pickle_value record, const char *key);
/* Booleans are integers. One of 64 bits with no sign is read as signed. */
int64_t pickle_get_integer(const pickle *data, pickle_value record, const char *key);
const char *pickle_get_text(const pickle *data, pickle_value record, const char *key);

#endif
