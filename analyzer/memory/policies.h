/* Simulated allocators. Each has one address range that starts at 0 and has no end. The fits use
 * the room above their highest block only when no hole will do, so they behave alike in any
 * capacity that holds their high-water mark. Functions return false when memory runs out. */
#ifndef WARPLOG_ANALYZER_MEMORY_POLICIES_H
#define WARPLOG_ANALYZER_MEMORY_POLICIES_H

#include "analyzer/memory/span_set.h"
#include "analyzer/replay/ordered_map.h"
#include "base/map.h"

/* Neither a size nor the high-water mark before a request may pass this. */
#define POLICY_LARGEST (UINT64_C(1) << 61)

typedef enum {
    POLICY_FIRST_FIT,
    POLICY_BEST_FIT,
    POLICY_BUDDY,
    POLICY_COMPACTING, /* best fit, which slides all blocks down rather than pass `limit` */
    POLICY_COUNT
} policy_kind;

typedef struct {
    policy_kind kind;
    uint64_t limit;
    uint64_t top, live_bytes, high_water;
    int64_t moved_bytes, moved_blocks, compactions;
    span_set holes;     /* below `top`, which for buddy is the end of all addresses */
    map places;         /* by the block's id */
    ordered_map blocks; /* place -> size and id, when compacting */
} policy;

bool policy_start(policy *self, policy_kind kind, uint64_t limit);
/* Where a block of that size would end. */
uint64_t policy_probe(const policy *self, uint64_t bytes);
bool policy_allocate(policy *self, int64_t id, uint64_t bytes);
/* Does nothing for an id that is not live. */
bool policy_release(policy *self, int64_t id, uint64_t bytes);
void policy_free(policy *self);

#endif
