/* Two treaps of pairs: (start, size) and (size, start). Their depth is logarithmic, since
 * priorities are hashes. */
#include "analyzer/memory/span_set.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    uint64_t first, second;
} pair;

typedef struct span_node {
    pair key;
    uint64_t largest; /* `second` in this subtree */
    uint64_t priority;
    struct span_node *children[2];
} node;

static bool is_after(pair one, pair other) {
    return one.first != other.first ? one.first > other.first : one.second > other.second;
}

static uint64_t largest_in(const node *tree) {
    return tree ? tree->largest : 0;
}

static node *refresh(node *tree) {
    tree->largest = higher(tree->key.second,
                           higher(largest_in(tree->children[0]), largest_in(tree->children[1])));
    return tree;
}

static node *insert(node *tree, node *added) {
    if (tree == NULL) {
        return added;
    }
    bool side = is_after(added->key, tree->key);
    node *child = tree->children[side] = insert(tree->children[side], added);
    if (child != added || child->priority <= tree->priority) {
        tree->largest = higher(tree->largest, added->key.second);
        return tree;
    }
    tree->children[side] = child->children[!side];
    child->children[!side] = refresh(tree);
    return refresh(child);
}

static node *join(node *left, node *right) {
    if (left == NULL || right == NULL) {
        return left ? left : right;
    }
    if (left->priority > right->priority) {
        left->children[1] = join(left->children[1], right);
        return refresh(left);
    }
    right->children[0] = join(left, right->children[0]);
    return refresh(right);
}

static node *erase(node *tree, pair key) {
    if (tree == NULL) {
        return NULL;
    }
    if (tree->key.first == key.first && tree->key.second == key.second) {
        node *rest = join(tree->children[0], tree->children[1]);
        free(tree);
        return rest;
    }
    bool side = is_after(key, tree->key);
    tree->children[side] = erase(tree->children[side], key);
    return tree->largest == key.second ? refresh(tree) : tree;
}

/* The new key must sort as the old one does. */
static void rekey(node *tree, pair old, pair key) {
    if (tree == NULL) {
        return;
    }
    if (tree->key.first == old.first) {
        tree->key = key;
    } else {
        rekey(tree->children[old.first > tree->key.first], old, key);
    }
    if (tree->largest == old.second) {
        refresh(tree);
    }
    tree->largest = higher(tree->largest, key.second);
}

static bool plant(node **tree, pair key) {
    node *added = malloc(sizeof *added);
    if (added != NULL) {
        *added = (node){key, key.second, XXH3_64bits(&key, sizeof key), {NULL, NULL}};
        *tree = insert(*tree, added);
    }
    return added != NULL;
}

static void fell(node *tree) {
    if (tree != NULL) {
        fell(tree->children[0]);
        fell(tree->children[1]);
        free(tree);
    }
}

static bool put(span_set *set, span range) {
    uint64_t bytes = span_bytes(range);
    set->count += bytes > 0;
    return bytes == 0 || (plant(&set->by_start, (pair){range.start, bytes}) &&
                          (!set->keeps_sizes || plant(&set->by_size, (pair){bytes, range.start})));
}

static void take(span_set *set, span range) {
    set->count--;
    set->by_start = erase(set->by_start, (pair){range.start, span_bytes(range)});
    set->by_size = erase(set->by_size, (pair){span_bytes(range), range.start});
}

/* Puts `range` in place of `old`, with no other span between them. Either may be empty. */
static bool replace(span_set *set, span old, span range) {
    uint64_t bytes = span_bytes(range);
    if (span_bytes(old) == 0) {
        return put(set, range);
    }
    if (bytes == 0) {
        take(set, old);
        return true;
    }
    rekey(set->by_start, (pair){old.start, span_bytes(old)}, (pair){range.start, bytes});
    set->by_size = erase(set->by_size, (pair){span_bytes(old), old.start});
    return !set->keeps_sizes || plant(&set->by_size, (pair){bytes, range.start});
}

static span span_at(const node *tree) {
    return (span){tree->key.first, tree->key.first + tree->key.second};
}

span span_set_from(const span_set *set, uint64_t address) {
    span found = {0};
    for (const node *tree = set->by_start; tree != NULL;) {
        bool is_later = span_at(tree).end > address;
        found = is_later ? span_at(tree) : found;
        tree = tree->children[!is_later];
    }
    return found;
}

bool span_set_add(span_set *set, span range, span bounds) {
    if (span_bytes(range) == 0) {
        return true;
    }
    span next = span_set_from(set, range.start - (range.start > bounds.start));
    span joined = {0};
    if (next.end == range.start && span_bytes(next) > 0) {
        joined = next;
        range.start = next.start;
        next = span_set_from(set, range.end);
    }
    if (next.start == range.end && range.end < bounds.end) {
        replace(set, joined, (span){0});
        joined = next;
        range.end = next.end;
    }
    return replace(set, joined, range);
}

bool span_set_remove(span_set *set, span range) {
    while (range.start < range.end) {
        span found = span_set_from(set, range.start);
        if (span_bytes(span_within(found, range)) == 0) {
            break;
        }
        span below = {found.start, range.start};
        if (!replace(set, found, (span){range.end, found.end}) || !put(set, below)) {
            return false;
        }
        range.start = found.end;
    }
    return true;
}

span span_set_first_fit(const span_set *set, uint64_t bytes) {
    for (const node *tree = set->by_start; tree != NULL && tree->largest >= bytes;) {
        bool is_on_left = tree->children[0] != NULL && tree->children[0]->largest >= bytes;
        if (!is_on_left && tree->key.second >= bytes) {
            return span_at(tree);
        }
        tree = tree->children[!is_on_left];
    }
    return (span){0};
}

span span_set_best_fit(const span_set *set, uint64_t bytes) {
    span found = {0};
    for (const node *tree = set->by_size; tree != NULL;) {
        bool fits = tree->key.first >= bytes;
        found = fits ? (span){tree->key.second, tree->key.second + tree->key.first} : found;
        tree = tree->children[!fits];
    }
    return found;
}

void span_set_free(span_set *set) {
    fell(set->by_start);
    fell(set->by_size);
    *set = (span_set){.keeps_sizes = set->keeps_sizes};
}
