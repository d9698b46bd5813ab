/* Which arena lies inside which. Some of each arena's allocations are looked up in the live blocks
 * of the others, and the majority decides: two sources' clocks may disagree about a few, and arenas
 * that count addresses from an origin of their own may coincide in a few. */
#include "analyzer/memory/memory.h"
#include "analyzer/replay/tables.h"

#include <string.h>

enum {
    CANDIDATES = 64, /* a pool's parent is among the arenas that allocated most recently */
    DEEPEST = 8,
    EARLY_CHECKS = 16
};

typedef struct {
    size_t leader; /* of a Boyer-Moore majority vote */
    int64_t lead, allocations, checks, votes;
    bool counts_from_zero;
} ballot;

typedef struct {
    walk mine;
    ballot *ballots;
    size_t recent[CANDIDATES], recent_count;
} election;

static void note_recent(election *self, size_t index) {
    size_t at = 0;
    while (at < self->recent_count && self->recent[at] != index) {
        at++;
    }
    self->recent_count += at == self->recent_count && at < CANDIDATES;
    at -= at == CANDIDATES;
    memmove(self->recent + 1, self->recent, at * sizeof *self->recent);
    self->recent[0] = index;
}

static const arena_block *block_at(const arena_state *arena, uint64_t address) {
    ordered_cursor cursor;
    const ordered_entry *entry = arena_first_block(arena, address, &cursor);
    return entry != NULL && entry->key <= address ? entry->item : NULL;
}

/* Of several arenas that hold the range, the innermost got its block last. */
static size_t find_host(const election *self, const arena_state *guest, span range) {
    size_t host = NO_PARENT;
    int64_t host_ns = 0;
    for (size_t at = 0; at < self->recent_count; at++) {
        const arena_state *other = &self->mine.run.arenas.items[self->recent[at]].state;
        if (other == guest || other->identity.process != guest->identity.process ||
            other->identity.device != guest->identity.device ||
            other->identity.layout == ARENA_LAYOUT_PAGED) {
            continue;
        }
        const arena_block *first = block_at(other, range.start);
        const arena_block *last = first ? block_at(other, range.end - 1) : NULL;
        if (last != NULL && (first == last || guest->segment_count > 0) &&
            (host == NO_PARENT || first->start_ns > host_ns)) {
            host = self->recent[at];
            host_ns = first->start_ns;
        }
    }
    return host;
}

static void vote(election *self, ballot *own, span range) {
    const arena_state *guest = self->mine.arena;
    const arena_segment *segment = arena_first_segment(guest, range.start);
    if (segment != NULL && segment->start <= range.start) {
        range = (span){segment->start, segment->end};
    } else if (guest->identity.layout == ARENA_LAYOUT_PAGED) {
        return; /* its addresses may be page numbers */
    }
    size_t host = find_host(self, guest, range);
    own->checks++;
    own->votes += host != NO_PARENT;
    if (host != NO_PARENT) {
        own->leader = own->lead == 0 ? host : own->leader;
        own->lead += own->leader == host ? 1 : -1;
    }
}

static void consider(election *self) {
    const arena_row *event = &self->mine.event;
    bool allocates = event->action == ARENA_ACTION_ALLOC || event->action == ARENA_ACTION_INHERIT;
    if ((!allocates && event->action != ARENA_ACTION_RESERVE) || event->address == CELL_NULL ||
        event->bytes <= 0) {
        return;
    }
    size_t index = replay_index(&self->mine.run, self->mine.arena);
    ballot *own = &self->ballots[index];
    own->counts_from_zero |= event->address == 0;
    own->allocations += allocates;
    if (!allocates || own->allocations < EARLY_CHECKS ||
        (own->allocations & (own->allocations - 1)) == 0) {
        vote(self, own, span_of((uint64_t)event->address, event->bytes));
    }
    if (allocates) {
        note_recent(self, index);
    }
}

/* Chains are kept short, which also keeps them from closing. */
static void count_votes(const election *self, size_t *parents) {
    size_t count = self->mine.run.arenas.count;
    for (size_t index = 0; index < count; index++) {
        const ballot *own = &self->ballots[index];
        bool is_nested = own->votes > 0 && 2 * own->votes >= own->checks && !own->counts_from_zero;
        parents[index] = is_nested ? own->leader : NO_PARENT;
    }
    for (size_t index = 0; index < count; index++) {
        size_t above = parents[index];
        for (int depth = 0; above != NO_PARENT && depth < DEEPEST; depth++) {
            above = parents[above];
        }
        parents[index] = above == NO_PARENT ? parents[index] : NO_PARENT;
    }
}

/* Whether some process has two arenas on one device. */
static bool may_nest(trace *opened) {
    sqlite3_stmt *probe = NULL;
    bool none = !sqlite3_prepare_v2(trace_database(opened),
                                    "SELECT 1 FROM main.arena_identity_rows "
                                    "GROUP BY process, device HAVING count(*) > 1",
                                    -1, &probe, NULL) &&
                sqlite3_step(probe) == SQLITE_DONE;
    sqlite3_finalize(probe);
    return !none;
}

const size_t *memory_parents(trace *opened, failure *error) {
    timeline *merged = replay_tables_timeline(trace_replay_tables(opened));
    if (merged->parents != NULL) {
        return merged->parents;
    }
    election self = {0};
    bool done = may_nest(opened) ? walk_open(&self.mine, opened, error)
                                 : replay_load(&self.mine.run, opened, error);
    size_t *parents = calloc(self.mine.run.arenas.count + 1, sizeof *parents);
    self.ballots = calloc(self.mine.run.arenas.count + 1, sizeof *self.ballots);
    done = done && parents != NULL && self.ballots != NULL;
    while (done && self.mine.next != NULL) {
        done = walk_step(&self.mine);
        consider(&self);
    }
    if (done && spill_check(trace_workspace(opened)->pool, error)) {
        count_votes(&self, parents);
        merged->parents = parents;
    } else {
        free(parents);
    }
    free(self.ballots);
    walk_close(&self.mine);
    return merged->parents;
}

const char *memory_nesting(const memory_request *request, failure *error) {
    static const char names[] = "arena parent";
    relation rows = memory_table_begin(request, names);
    replay run = {0};
    const size_t *parents = memory_parents(request->opened, error);
    bool done = parents != NULL && replay_load(&run, request->opened, error);
    for (size_t index = 0; done && index < run.arenas.count; index++) {
        if (parents[index] != NO_PARENT) {
            cell row[] = {{run.arenas.items[index].state.identity.id},
                          {run.arenas.items[parents[index]].state.identity.id}};
            relation_append(&rows, row, 1);
        }
    }
    replay_free(&run);
    return memory_table_end(request, names, &rows, done, error);
}
