/* A set of addresses, held as disjoint spans that can be found by place or by size in O(log n).
 * All zero is empty. Changes return false when memory runs out. */
#ifndef WARPLOG_ANALYZER_MEMORY_SPAN_SET_H
#define WARPLOG_ANALYZER_MEMORY_SPAN_SET_H

#include "analyzer/replay/span.h"

#include <stdbool.h>
#include <stddef.h>

#define EVERYWHERE ((span){0, UINT64_MAX})

typedef struct {
    struct span_node *by_start, *by_size;
    bool keeps_sizes; /* which span_set_best_fit needs; set it while the set is empty */
    size_t count;
} span_set;

/* The range must not be in the set. It joins the neighbours that it touches within `bounds`. */
bool span_set_add(span_set *set, span range, span bounds);
/* Removes whatever part of the range is in the set. */
bool span_set_remove(span_set *set, span range);
void span_set_free(span_set *set);

/* These give an empty span where there is none. */

/* The first that ends after `address`. */
span span_set_from(const span_set *set, uint64_t address);
/* The lowest of at least that size. */
span span_set_first_fit(const span_set *set, uint64_t bytes);
/* The smallest of at least that size, and of those the lowest. */
span span_set_best_fit(const span_set *set, uint64_t bytes);

#endif
