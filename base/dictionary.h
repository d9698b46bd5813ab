/* Numbers distinct byte strings 0, 1, 2… in order of first sight: texts, or composite keys such as
 * a struct without padding. Keep what belongs to each in an array of your own. All zero is empty.
 */
#ifndef WARPLOG_BASE_DICTIONARY_H
#define WARPLOG_BASE_DICTIONARY_H

#include "base/array.h"

#include <stdint.h>

typedef struct {
    uint32_t hash, number; /* number + 1, so that 0 is a vacant slot */
} dictionary_slot;

typedef struct {
    ARRAY(char) bytes;
    ARRAY(size_t) ends; /* `ends.count` is the number of keys */
    dictionary_slot *slots;
    size_t capacity;
} dictionary;

/* Returns the key's number, or -1 when it is absent. */
int64_t dictionary_find(const dictionary *keys, const void *key, size_t length);
/* Returns the key's number, or -1 when out of memory. `added` may be NULL. */
int64_t dictionary_add(dictionary *keys, const void *key, size_t length, bool *added);
/* The key is followed by a NUL, is not aligned, and moves with the next add. `length` may be NULL.
 */
const char *dictionary_key(const dictionary *keys, size_t number, size_t *length);
void dictionary_free(dictionary *keys);

#endif
