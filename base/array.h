/* A growable array of any type. All zero is empty.
 *
 *     ARRAY(int) numbers = {0};
 *     if (!array_push(&numbers, 7)) { ...out of memory... }
 *     array_free(&numbers);
 */
#ifndef WARPLOG_BASE_ARRAY_H
#define WARPLOG_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Returns the new storage, or the old with `*capacity` unchanged when memory runs out. */
void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all; new room is not initialised. */
#define array_reserve(array, wanted)                                                               \
    ((wanted) <= (array)->capacity ||                                                              \
     ((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),                    \
                                  sizeof(__typeof__(*(array)->items))),                            \
      (wanted) <= (array)->capacity))

#define array_push(array, ...)                                                                     \
    (array_reserve((array), (array)->count + 1) &&                                                 \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#endif
