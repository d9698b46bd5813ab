/* A B+ tree from a 64-bit key to a 64-bit value: O(log n) per change, with few cache misses. All
 * zero is empty. A cursor stands between two entries, and is good until the next change.
 *
 *     ordered_cursor cursor;
 *     ordered_seek(&sizes, 4096, &cursor);
 *     for (ordered_entry *entry; (entry = ordered_next(&cursor));) { ...keys from 4096 up... }
 */
#ifndef WARPLOG_ANALYZER_REPLAY_ORDERED_MAP_H
#define WARPLOG_ANALYZER_REPLAY_ORDERED_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ORDERED_FANOUT = 32,
    ORDERED_MAX_HEIGHT = 16
};

typedef struct {
    uint64_t key;
    union {
        struct {
            uint64_t value;
            void *item;
        };
        struct ordered_node *child; /* in a branch; `key` is then no higher than any key below */
    };
} ordered_entry;

typedef struct ordered_node {
    size_t count;
    struct ordered_node *previous, *next; /* on the same level */
    ordered_entry entries[ORDERED_FANOUT];
} ordered_node;

typedef struct {
    ordered_node *root;
    size_t height; /* levels of branches */
} ordered_map;

typedef struct {
    struct {
        ordered_node *node;
        size_t index;
    } path[ORDERED_MAX_HEIGHT]; /* the leaf comes first */
} ordered_cursor;

/* Puts the cursor before the first entry at or above `key`. Returns the entry at `key`, if any. */
ordered_entry *ordered_seek(const ordered_map *map, uint64_t key, ordered_cursor *cursor);

/* These take the cursor of a seek for that very key, and use it up. */
bool ordered_insert(ordered_map *map, ordered_cursor *cursor, ordered_entry entry);
void ordered_remove(ordered_map *map, ordered_cursor *cursor);

/* The entry before the cursor, and the one `skip` (0 or 1) entries after it; NULL if none. */
ordered_entry *ordered_before(const ordered_cursor *cursor);
ordered_entry *ordered_after(const ordered_cursor *cursor, size_t skip);
/* Steps over the entry after the cursor and returns it. The cursor is then only good for reading.
 */
ordered_entry *ordered_next(ordered_cursor *cursor);

/* For a map of counts: adds to the key's value, and keeps no entry that is 0. */
bool ordered_count(ordered_map *map, uint64_t key, int64_t change);

ordered_entry *ordered_last(const ordered_map *map);
void ordered_free(ordered_map *map);

#endif
