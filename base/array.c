#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = *capacity < 4 ? 8 : *capacity * 2;
    if (grown < wanted) {
        grown = wanted;
    }
    void *moved = reallocarray(items, grown, item_size);
    if (moved == NULL) {
        return items;
    }
    *capacity = grown;
    return moved;
}
