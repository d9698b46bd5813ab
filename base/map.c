#include "base/map.h"

#include <stdlib.h>

/* Folding the high half down keeps aligned addresses from sharing slots. */
static size_t home_slot(const map *table, int64_t key) {
    uint64_t mixed = (uint64_t)key * 0x9E3779B97F4A7C15U;
    return (mixed ^ (mixed >> 32)) & (table->capacity - 1);
}

static map_entry *probe(const map *table, int64_t key) {
    size_t slot = home_slot(table, key);
    while (table->entries[slot].key != key && table->entries[slot].key != MAP_VACANT) {
        slot = (slot + 1) & (table->capacity - 1);
    }
    return &table->entries[slot];
}

static bool grow(map *table) {
    map grown = {.count = table->count, .capacity = table->capacity ? table->capacity * 2 : 16};
    grown.entries = reallocarray(NULL, grown.capacity, sizeof *grown.entries);
    if (grown.entries == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < grown.capacity; slot++) {
        grown.entries[slot] = (map_entry){.key = MAP_VACANT};
    }
    for (map_entry *entry = NULL; (entry = map_next(table, entry));) {
        *probe(&grown, entry->key) = *entry;
    }
    free(table->entries);
    *table = grown;
    return true;
}

int64_t *map_find(const map *table, int64_t key) {
    if (table->count == 0) {
        return NULL;
    }
    map_entry *entry = probe(table, key);
    return entry->key == MAP_VACANT ? NULL : &entry->value;
}

int64_t *map_insert(map *table, int64_t key) {
    if (table->count * 2 >= table->capacity && !grow(table)) {
        return NULL;
    }
    map_entry *entry = probe(table, key);
    if (entry->key == MAP_VACANT) {
        *entry = (map_entry){.key = key};
        table->count++;
    }
    return &entry->value;
}

bool map_set(map *table, int64_t key, int64_t value) {
    int64_t *slot = map_insert(table, key);
    if (slot != NULL) {
        *slot = value;
    }
    return slot != NULL;
}

bool map_remove(map *table, int64_t key, int64_t *value) {
    map_entry *entry = table->count ? probe(table, key) : NULL;
    if (entry == NULL || entry->key == MAP_VACANT) {
        return false;
    }
    if (value != NULL) {
        *value = entry->value;
    }
    /* Pull later entries of the same probe run back, so that no tombstones are needed. */
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(entry - table->entries);
    for (size_t slot = (hole + 1) & mask; table->entries[slot].key != MAP_VACANT;
         slot = (slot + 1) & mask) {
        size_t displacement = (slot - home_slot(table, table->entries[slot].key)) & mask;
        if (displacement >= ((slot - hole) & mask)) {
            table->entries[hole] = table->entries[slot];
            hole = slot;
        }
    }
    table->entries[hole].key = MAP_VACANT;
    table->count--;
    return true;
}

map_entry *map_next(const map *table, map_entry *previous) {
    size_t slot = previous ? (size_t)(previous - table->entries) + 1 : 0;
    while (slot < table->capacity && table->entries[slot].key == MAP_VACANT) {
        slot++;
    }
    return slot < table->capacity ? &table->entries[slot] : NULL;
}

void map_free(map *table) {
    free(table->entries);
    *table = (map){0};
}
