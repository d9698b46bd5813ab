/* A hash map from a 64-bit integer to a 64-bit integer. All zero is empty.
 *
 *     int64_t *count = map_insert(&counts, name);   // 0 when new, NULL when out of memory
 *     for (map_entry *entry = NULL; (entry = map_next(&counts, entry));) { ... }
 *
 * Inserting or removing invalidates pointers into the map. INT64_MIN is not a valid key.
 */
#ifndef WARPLOG_BASE_MAP_H
#define WARPLOG_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAP_VACANT INT64_MIN

typedef struct {
    int64_t key, value;
} map_entry;

typedef struct {
    map_entry *entries;
    size_t count, capacity;
} map;

int64_t *map_find(const map *table, int64_t key);
int64_t *map_insert(map *table, int64_t key);
/* False when out of memory. */
bool map_set(map *table, int64_t key, int64_t value);
/* Returns whether the key was there, and its value through `value` unless that is NULL. */
bool map_remove(map *table, int64_t key, int64_t *value);
map_entry *map_next(const map *table, map_entry *previous);
void map_free(map *table);

#endif
