#include "analyzer/replay/ordered_map.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64,
    SPARSE = ORDERED_FANOUT / 4 /* a node with fewer entries merges or borrows */
};

/* Has no branch that depends on the keys, since those can't be predicted. */
static size_t count_below(const ordered_node *node, uint64_t key) {
    const ordered_entry *base = node->entries;
    for (size_t span = node->count; span > 1; span -= span / 2) {
        base = base[span / 2].key < key ? base + span / 2 : base;
    }
    return (size_t)(base - node->entries) + (base->key < key);
}

/* Turns a search's chain of cache misses into one. */
static void prefetch(const ordered_node *node) {
#pragma GCC unroll 16
    for (size_t offset = 0; offset < sizeof *node; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)node + offset);
    }
}

ordered_entry *ordered_seek(const ordered_map *map, uint64_t key, ordered_cursor *cursor) {
    ordered_node *node = map->root;
    if (node == NULL) {
        cursor->path[0].node = NULL;
        cursor->path[0].index = 0;
        return NULL;
    }
    for (size_t level = map->height; level > 0; level--) {
        size_t index = (key == UINT64_MAX ? node->count : count_below(node, key + 1)) - 1;
        cursor->path[level].node = node;
        cursor->path[level].index = index;
        node = node->entries[index].child;
        prefetch(node);
    }
    size_t index = count_below(node, key);
    cursor->path[0].node = node;
    cursor->path[0].index = index;
    return index < node->count && node->entries[index].key == key ? &node->entries[index] : NULL;
}

static void put(ordered_node *node, size_t index, ordered_entry entry) {
    memmove(&node->entries[index + 1], &node->entries[index], (node->count - index) * sizeof entry);
    node->entries[index] = entry;
    node->count++;
}

static void take(ordered_node *node, size_t index) {
    node->count--;
    memmove(&node->entries[index], &node->entries[index + 1],
            (node->count - index) * sizeof(ordered_entry));
}

/* Moves entries between two neighbours until the left one has `kept`. */
static void share(ordered_node *left, ordered_node *right, size_t kept) {
    size_t total = left->count + right->count;
    size_t size = sizeof(ordered_entry);
    if (kept < left->count) {
        size_t moved = left->count - kept;
        memmove(&right->entries[moved], right->entries, right->count * size);
        memcpy(right->entries, &left->entries[kept], moved * size);
    } else {
        size_t moved = kept - left->count;
        memcpy(&left->entries[left->count], right->entries, moved * size);
        memmove(right->entries, &right->entries[moved], (total - kept) * size);
    }
    left->count = kept;
    right->count = total - kept;
}

/* Fills `right` from a full node. Ascending keys leave the left one nearly full. */
static void split(ordered_node *left, ordered_node *right, size_t index, ordered_entry entry) {
    right->count = 0;
    right->previous = left;
    right->next = left->next;
    if (left->next != NULL) {
        left->next->previous = right;
    }
    left->next = right;
    size_t kept = index == ORDERED_FANOUT ? ORDERED_FANOUT - SPARSE : ORDERED_FANOUT / 2;
    share(left, right, kept);
    if (index <= kept) {
        put(left, index, entry);
    } else {
        put(right, index - kept, entry);
    }
}

static void add_root(ordered_map *map, ordered_node *root, ordered_entry entry) {
    root->count = 0;
    root->previous = root->next = NULL;
    if (map->root != NULL) {
        root->entries[root->count++] = (ordered_entry){.key = 0, .child = map->root};
        map->height++;
    }
    root->entries[root->count++] = entry;
    map->root = root;
}

/* All or nothing, so that a failed insert leaves the map as it was. */
static bool allocate_nodes(ordered_node **nodes, size_t count) {
    for (size_t made = 0; made < count; made++) {
        nodes[made] = malloc(sizeof(ordered_node));
        if (nodes[made] == NULL) {
            while (made > 0) {
                free(nodes[--made]);
            }
            return false;
        }
    }
    return true;
}

bool ordered_insert(ordered_map *map, ordered_cursor *cursor, ordered_entry entry) {
    size_t levels = map->root ? map->height + 1 : 0;
    size_t full = 0;
    while (full < levels && cursor->path[full].node->count == ORDERED_FANOUT) {
        full++;
    }
    ordered_node *fresh[ORDERED_MAX_HEIGHT + 1];
    if (!allocate_nodes(fresh, full + (full == levels))) {
        return false;
    }
    for (size_t level = 0; level < full; level++) {
        split(cursor->path[level].node, fresh[level], cursor->path[level].index + (level > 0),
              entry);
        entry = (ordered_entry){.key = fresh[level]->entries[0].key, .child = fresh[level]};
    }
    if (full == levels) {
        add_root(map, fresh[full], entry);
    } else {
        put(cursor->path[full].node, cursor->path[full].index + (full > 0), entry);
    }
    return true;
}

/* Evens out the children at `index` and before it, or merges them if one node will do. */
static void rebalance(ordered_node *parent, size_t index) {
    ordered_node *left = parent->entries[index - 1].child;
    ordered_node *right = parent->entries[index].child;
    size_t total = left->count + right->count;
    if (total > ORDERED_FANOUT - SPARSE) {
        share(left, right, total / 2);
        parent->entries[index].key = right->entries[0].key;
        return;
    }
    share(left, right, total);
    left->next = right->next;
    if (right->next != NULL) {
        right->next->previous = left;
    }
    free(right);
    take(parent, index);
}

void ordered_remove(ordered_map *map, ordered_cursor *cursor) {
    take(cursor->path[0].node, cursor->path[0].index);
    for (size_t level = 0; level < map->height && cursor->path[level].node->count < SPARSE;
         level++) {
        size_t index = cursor->path[level + 1].index;
        rebalance(cursor->path[level + 1].node, index > 0 ? index : 1);
    }
    ordered_node *root = map->root;
    if (map->height > 0 && root->count == 1) {
        map->root = root->entries[0].child;
        map->height--;
        free(root);
    } else if (root->count == 0) {
        map->root = NULL;
        free(root);
    }
}

bool ordered_count(ordered_map *map, uint64_t key, int64_t change) {
    ordered_cursor cursor;
    ordered_entry *entry = ordered_seek(map, key, &cursor);
    if (entry == NULL) {
        return ordered_insert(map, &cursor, (ordered_entry){.key = key, .value = (uint64_t)change});
    }
    entry->value += (uint64_t)change;
    if (entry->value == 0) {
        ordered_remove(map, &cursor);
    }
    return true;
}

ordered_entry *ordered_before(const ordered_cursor *cursor) {
    ordered_node *leaf = cursor->path[0].node;
    if (cursor->path[0].index > 0) {
        return &leaf->entries[cursor->path[0].index - 1];
    }
    leaf = leaf ? leaf->previous : NULL;
    return leaf ? &leaf->entries[leaf->count - 1] : NULL;
}

ordered_entry *ordered_after(const ordered_cursor *cursor, size_t skip) {
    ordered_node *leaf = cursor->path[0].node;
    size_t index = cursor->path[0].index + skip;
    if (leaf != NULL && index >= leaf->count) {
        index -= leaf->count;
        leaf = leaf->next;
    }
    return leaf ? &leaf->entries[index] : NULL;
}

ordered_entry *ordered_next(ordered_cursor *cursor) {
    ordered_node *leaf = cursor->path[0].node;
    if (leaf != NULL && cursor->path[0].index == leaf->count) {
        leaf = cursor->path[0].node = leaf->next;
        cursor->path[0].index = 0;
    }
    return leaf ? &leaf->entries[cursor->path[0].index++] : NULL;
}

ordered_entry *ordered_last(const ordered_map *map) {
    ordered_node *node = map->root;
    for (size_t level = map->height; level > 0; level--) {
        node = node->entries[node->count - 1].child;
    }
    return node ? &node->entries[node->count - 1] : NULL;
}

void ordered_free(ordered_map *map) {
    ordered_node *first = map->root;
    for (size_t level = map->height; first != NULL; level--) {
        ordered_node *node = first;
        first = level > 0 ? node->entries[0].child : NULL;
        while (node != NULL) {
            ordered_node *next = node->next;
            free(node);
            node = next;
        }
    }
    *map = (ordered_map){0};
}
