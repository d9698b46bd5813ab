#include "base/dictionary.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *dictionary_key(const dictionary *keys, size_t number, size_t *length) {
    size_t start = number ? keys->ends.items[number - 1] : 0;
    if (length != NULL) {
        *length = keys->ends.items[number] - start - 1;
    }
    return keys->bytes.items + start;
}

static dictionary_slot *probe(const dictionary *keys, uint32_t hash, const void *key,
                              size_t length) {
    for (size_t position = hash;; position++) {
        dictionary_slot *slot = &keys->slots[position & (keys->capacity - 1)];
        if (slot->number == 0) {
            return slot;
        }
        if (slot->hash == hash) {
            size_t known_length = 0;
            const char *known = dictionary_key(keys, slot->number - 1, &known_length);
            if (known_length == length && memcmp(known, key, length) == 0) {
                return slot;
            }
        }
    }
}

static bool grow(dictionary *keys) {
    size_t capacity = keys->capacity ? keys->capacity * 2 : 64;
    dictionary_slot *slots = capacity <= UINT32_MAX ? calloc(capacity, sizeof *slots) : NULL;
    if (slots == NULL) {
        return false;
    }
    for (size_t old = 0; old < keys->capacity; old++) {
        if (keys->slots[old].number != 0) {
            size_t position = keys->slots[old].hash;
            while (slots[position & (capacity - 1)].number != 0) {
                position++;
            }
            slots[position & (capacity - 1)] = keys->slots[old];
        }
    }
    free(keys->slots);
    keys->slots = slots;
    keys->capacity = capacity;
    return true;
}

int64_t dictionary_find(const dictionary *keys, const void *key, size_t length) {
    if (keys->capacity == 0) {
        return -1;
    }
    return (int64_t)probe(keys, (uint32_t)XXH3_64bits(key, length), key, length)->number - 1;
}

int64_t dictionary_add(dictionary *keys, const void *key, size_t length, bool *added) {
    if (keys->ends.count * 2 >= keys->capacity && !grow(keys)) {
        return -1;
    }
    uint32_t hash = (uint32_t)XXH3_64bits(key, length);
    dictionary_slot *slot = probe(keys, hash, key, length);
    bool is_new = slot->number == 0;
    if (is_new) {
        size_t end = keys->bytes.count + length + 1;
        if (!array_reserve(&keys->bytes, end) || !array_push(&keys->ends, end)) {
            return -1;
        }
        memcpy(keys->bytes.items + keys->bytes.count, key, length);
        keys->bytes.items[end - 1] = '\0';
        keys->bytes.count = end;
        *slot = (dictionary_slot){.hash = hash, .number = (uint32_t)keys->ends.count};
    }
    if (added != NULL) {
        *added = is_new;
    }
    return (int64_t)slot->number - 1;
}

void dictionary_free(dictionary *keys) {
    array_free(&keys->bytes);
    array_free(&keys->ends);
    free(keys->slots);
    *keys = (dictionary){0};
}
