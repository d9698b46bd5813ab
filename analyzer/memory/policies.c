#include "analyzer/memory/policies.h"

#include "analyzer/operators/relation.h"

bool policy_start(policy *self, policy_kind kind, uint64_t limit) {
    *self = (policy){.kind = kind, .limit = limit, .holes.keeps_sizes = kind != POLICY_FIRST_FIT};
    self->top = kind == POLICY_BUDDY ? 4 * POLICY_LARGEST : 0;
    return span_set_add(&self->holes, (span){0, self->top}, EVERYWHERE);
}

static uint64_t rounded(const policy *self, uint64_t bytes) {
    bool rounds = self->kind == POLICY_BUDDY && bytes > 1;
    return rounds ? UINT64_C(1) << (64 - __builtin_clzll(bytes - 1)) : bytes;
}

static span choose(const policy *self, uint64_t size) {
    span hole = self->kind == POLICY_FIRST_FIT ? span_set_first_fit(&self->holes, size)
                                               : span_set_best_fit(&self->holes, size);
    return span_bytes(hole) > 0 ? hole : (span){self->top, self->top + size};
}

static bool would_compact(const policy *self, span chosen, uint64_t size) {
    return self->kind == POLICY_COMPACTING && chosen.start == self->top &&
           self->top + size > self->limit && self->live_bytes + size <= self->limit;
}

uint64_t policy_probe(const policy *self, uint64_t bytes) {
    uint64_t size = rounded(self, bytes);
    span chosen = choose(self, size);
    return (would_compact(self, chosen, size) ? self->live_bytes : chosen.start) + size;
}

/* ---- Buddy: each hole is a power of two, at a multiple of its size ---- */

static bool add_pieces(policy *self, span range) {
    bool done = true;
    while (done && range.start < range.end) {
        span piece = {range.start, range.start + (range.start & -range.start)};
        done = span_set_add(&self->holes, piece, piece);
        range.start = piece.end;
    }
    return done;
}

static bool add_with_buddies(policy *self, span freed) {
    for (;;) {
        uint64_t size = span_bytes(freed);
        span buddy = span_set_from(&self->holes, freed.start ^ size);
        if (buddy.start != (freed.start ^ size) || span_bytes(buddy) != size) {
            return span_set_add(&self->holes, freed, freed);
        }
        if (!span_set_remove(&self->holes, buddy)) {
            return false;
        }
        freed = (span){lower(freed.start, buddy.start), higher(freed.end, buddy.end)};
    }
}

/* ---- Blocks ---- */

static bool remember(policy *self, int64_t id, uint64_t start, uint64_t size) {
    if (!map_set(&self->places, id, (int64_t)start)) {
        return false;
    }
    if (self->kind != POLICY_COMPACTING) {
        return true;
    }
    ordered_cursor cursor;
    ordered_seek(&self->blocks, start, &cursor);
    return ordered_insert(
        &self->blocks, &cursor,
        (ordered_entry){.key = start, .value = size, .item = (void *)(intptr_t)id});
}

static void forget(policy *self, uint64_t start) {
    ordered_cursor cursor;
    if (ordered_seek(&self->blocks, start, &cursor) != NULL) {
        ordered_remove(&self->blocks, &cursor);
    }
}

static bool compact(policy *self) {
    self->compactions++;
    self->top = span_set_from(&self->holes, 0).start;
    span_set_free(&self->holes);
    for (;;) {
        ordered_cursor cursor;
        ordered_seek(&self->blocks, self->top, &cursor);
        const ordered_entry *next = ordered_after(&cursor, 0);
        if (next == NULL) {
            return true;
        }
        ordered_entry moved = *next;
        forget(self, moved.key);
        if (!remember(self, (intptr_t)moved.item, self->top, moved.value)) {
            return false;
        }
        self->top += moved.value;
        self->moved_bytes = add_clamped(self->moved_bytes, (int64_t)moved.value);
        self->moved_blocks++;
    }
}

bool policy_allocate(policy *self, int64_t id, uint64_t bytes) {
    uint64_t size = rounded(self, bytes);
    span chosen = choose(self, size);
    if (would_compact(self, chosen, size)) {
        if (!compact(self)) {
            return false;
        }
        chosen = choose(self, size);
    }
    span taken = {chosen.start, chosen.start + size};
    bool done = self->kind != POLICY_BUDDY ? span_set_remove(&self->holes, taken)
                                           : span_set_remove(&self->holes, chosen) &&
                                                 add_pieces(self, (span){taken.end, chosen.end});
    self->top = higher(self->top, taken.end);
    self->high_water = higher(self->high_water, taken.end);
    self->live_bytes += size;
    return done && remember(self, id, taken.start, size);
}

bool policy_release(policy *self, int64_t id, uint64_t bytes) {
    int64_t start;
    if (!map_remove(&self->places, id, &start)) {
        return true;
    }
    span freed = span_of((uint64_t)start, (int64_t)rounded(self, bytes));
    forget(self, freed.start);
    self->live_bytes -= span_bytes(freed);
    if (freed.end < self->top) {
        return self->kind == POLICY_BUDDY ? add_with_buddies(self, freed)
                                          : span_set_add(&self->holes, freed, EVERYWHERE);
    }
    self->top = freed.start;
    bool done = true;
    for (span last; done && span_bytes(last = span_set_from(&self->holes, self->top - 1)) > 0;) {
        done = span_set_remove(&self->holes, last);
        self->top = last.start;
    }
    return done;
}

void policy_free(policy *self) {
    span_set_free(&self->holes);
    map_free(&self->places);
    ordered_free(&self->blocks);
}
