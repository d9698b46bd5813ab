/* Live blocks: found by address, and linked in order of allocation so that a rollback touches only
 * what it frees. */
#include "analyzer/replay/parts.h"

enum {
    FIRST_SLAB_BLOCKS = 16,
    SLAB_DOUBLINGS = 10
};

static bool is_contiguous(const arena_state *arena) {
    return arena->identity.layout == ARENA_LAYOUT_CONTIGUOUS;
}

/* The address 2^63 has the same bits as CELL_NULL. It is an address if a segment holds it. */
static bool has_address(const arena_state *arena) {
    uint64_t address = (uint64_t)arena->event->address;
    return arena->event->address != CELL_NULL || segments_cover(arena, span_of(address, 1));
}

static arena_block *new_block(arena_state *arena) {
    if (arena->spare == NULL) {
        size_t count = (size_t)FIRST_SLAB_BLOCKS << lower(arena->slabs.count, SLAB_DOUBLINGS);
        arena_block *slab = malloc(count * sizeof *slab);
        if (slab == NULL || !array_push(&arena->slabs, slab)) {
            free(slab);
            return NULL;
        }
        for (size_t index = 0; index < count; index++) {
            slab[index].older = index + 1 < count ? &slab[index + 1] : NULL;
        }
        arena->spare = slab;
    }
    arena_block *block = arena->spare;
    arena->spare = block->older;
    return block;
}

/* ---- Blocks that have no room of their own ---- */

static ordered_map *chains_of(arena_state *arena, const arena_block *block, uint64_t *key) {
    *key = block->place == BLOCK_DISPLACED ? block->address : (uint64_t)block->bytes;
    return block->place == BLOCK_DISPLACED ? &arena->displaced : &arena->addressless;
}

static bool chain(arena_state *arena, arena_block *block, block_place place) {
    block->place = place;
    uint64_t key;
    ordered_map *chains = chains_of(arena, block, &key);
    ordered_cursor cursor;
    ordered_entry *entry = ordered_seek(chains, key, &cursor);
    block->previous_alike = block->next_alike = NULL;
    if (entry == NULL) {
        return ordered_insert(chains, &cursor, (ordered_entry){.key = key, .item = block});
    }
    block->next_alike = entry->item;
    block->next_alike->previous_alike = block;
    entry->item = block;
    return true;
}

static void unchain(arena_state *arena, arena_block *block) {
    if (block->next_alike != NULL) {
        block->next_alike->previous_alike = block->previous_alike;
    }
    if (block->previous_alike != NULL) {
        block->previous_alike->next_alike = block->next_alike;
        return;
    }
    uint64_t key;
    ordered_map *chains = chains_of(arena, block, &key);
    ordered_cursor cursor;
    ordered_seek(chains, key, &cursor)->item = block->next_alike;
    if (block->next_alike == NULL) {
        ordered_remove(chains, &cursor);
    }
}

static arena_block *find(const ordered_map *blocks, int64_t key) {
    ordered_cursor cursor;
    const ordered_entry *entry = ordered_seek(blocks, (uint64_t)key, &cursor);
    return entry ? entry->item : NULL;
}

/* ---- Blocks in address space ---- */

static span gap_around(const ordered_cursor *cursor, size_t skip) {
    const ordered_entry *before = ordered_before(cursor);
    const ordered_entry *after = ordered_after(cursor, skip);
    return (span){before ? before->value : 0, after ? after->key : UINT64_MAX};
}

span arena_block_room(const arena_state *arena, const ordered_entry *entry) {
    return arena->identity.layout == ARENA_LAYOUT_OPAQUE
               ? span_of(entry->key, ((const arena_block *)entry->item)->bytes)
               : (span){entry->key, entry->value};
}

const ordered_entry *arena_first_block(const arena_state *arena, uint64_t address,
                                       ordered_cursor *cursor) {
    ordered_seek(&arena->placed, address, cursor);
    const ordered_entry *before = ordered_before(cursor);
    return before && arena_block_room(arena, before).end > address ? before : ordered_next(cursor);
}

static bool announce(const arena_state *arena, const ordered_entry *entry, int change) {
    const arena_options *options = arena->options;
    return !options->room_changed ||
           options->room_changed(options->context, arena, arena_block_room(arena, entry), change);
}

/* Takes out the block that the cursor was sought to. */
static bool lift_at(arena_state *arena, ordered_cursor *cursor) {
    const ordered_entry *entry = ordered_after(cursor, 0);
    if (!announce(arena, entry, -1)) {
        return false;
    }
    if (arena->tracks_holes &&
        !segments_occupy(arena, gap_around(cursor, 1), (span){entry->key, entry->value}, -1)) {
        return false;
    }
    ordered_remove(&arena->placed, cursor);
    return true;
}

/* `extent` becomes the room that the block had. */
static bool lift(arena_state *arena, arena_block *block, int64_t *extent) {
    if (block->place != BLOCK_PLACED) {
        *extent = block->bytes;
        unchain(arena, block);
        return true;
    }
    ordered_cursor cursor;
    const ordered_entry *entry = ordered_seek(&arena->placed, block->address, &cursor);
    *extent = (int64_t)(entry->value - entry->key);
    return lift_at(arena, &cursor);
}

/* Ends a block that has been lifted. */
static bool retire(arena_state *arena, arena_block *block) {
    if (block->older != NULL) {
        block->older->newer = block->newer;
    }
    *(block->newer ? &block->newer->older : &arena->newest) = block->older;
    arena->live_bytes -= block->bytes;
    arena->live_blocks--;
    const arena_options *options = arena->options;
    bool going = !options->block_ended || options->block_ended(options->context, arena, block);
    block->older = arena->spare;
    arena->spare = block;
    return going;
}

static bool end_block(arena_state *arena, arena_block *block) {
    int64_t extent;
    return lift(arena, block, &extent) && retire(arena, block);
}

/* A move frees nothing, so what it lands on stays live and can itself be moved or freed later. */
static bool make_room(arena_state *arena, span range, arena_problem problem) {
    ordered_cursor cursor;
    for (bool first = true;; first = false) {
        const ordered_entry *entry = first_span_from(&arena->placed, range.start, &cursor);
        if (entry == NULL || entry->key >= range.end) {
            break;
        }
        arena->figures.problems[problem] += first;
        arena_block *block = entry->item;
        int64_t extent;
        if (!lift(arena, block, &extent) ||
            !(problem == ARENA_MOVE_OVERLAP ? chain(arena, block, BLOCK_DISPLACED)
                                            : retire(arena, block))) {
            return false;
        }
    }
    return true;
}

/* Only in a contiguous arena is an address known to be followed by the block's bytes. */
static bool place(arena_state *arena, arena_block *block, int64_t extent, arena_problem overlap) {
    span room = span_of(block->address, is_contiguous(arena) ? extent : 1);
    if (room.start == room.end) {
        return chain(arena, block, BLOCK_DISPLACED);
    }
    if (is_contiguous(arena) && arena->figures.had_segments && !segments_cover(arena, room)) {
        note_unknown(arena, ARENA_OUTSIDE_SEGMENTS);
    }
    ordered_cursor cursor;
    ordered_seek(&arena->placed, room.start, &cursor);
    span gap = gap_around(&cursor, 0);
    if (gap.start > room.start || gap.end < room.end) {
        if (!make_room(arena, room, overlap)) {
            return false;
        }
        ordered_seek(&arena->placed, room.start, &cursor);
        gap = gap_around(&cursor, 0);
    }
    block->place = BLOCK_PLACED;
    ordered_entry entry = {.key = room.start, .value = room.end, .item = block};
    return (!arena->tracks_holes || segments_occupy(arena, gap, room, 1)) &&
           ordered_insert(&arena->placed, &cursor, entry) && announce(arena, &entry, 1);
}

/* ---- Events ---- */

bool blocks_add(arena_state *arena, int64_t bytes) {
    const arena_row *event = arena->event;
    arena_block *block = new_block(arena);
    if (block == NULL) {
        return false;
    }
    *block = (arena_block){.address = (uint64_t)event->address,
                           .bytes = bytes,
                           .ordinal = arena->ordinal,
                           .start_ns = event->start_ns,
                           .track = event->track,
                           .tag = event->tag,
                           .stack = event->stack,
                           .inherited = event->action == ARENA_ACTION_INHERIT,
                           .selected = arena->timing == ARENA_SELECTED};
    if (!(has_address(arena) ? place(arena, block, bytes, ARENA_OVERLAP)
                             : chain(arena, block, BLOCK_ADDRESSLESS))) {
        return false;
    }
    block->older = arena->newest;
    if (block->older != NULL) {
        block->older->newer = block;
    }
    arena->newest = block;
    arena->live_bytes += bytes;
    arena->live_blocks++;
    return true;
}

/* With no address a free is matched by size; with no size either, only if that leaves no choice. */
static arena_block *find_addressless(const arena_state *arena) {
    const ordered_entry *last = ordered_last(&arena->addressless);
    if (arena->event->bytes == CELL_NULL && last != NULL &&
        last == arena->addressless.root->entries) {
        return last->item;
    }
    return find(&arena->addressless, arena->event->bytes);
}

bool blocks_free(arena_state *arena) {
    arena_block *block;
    if (has_address(arena)) {
        ordered_cursor cursor;
        const ordered_entry *entry =
            ordered_seek(&arena->placed, (uint64_t)arena->event->address, &cursor);
        if (entry != NULL) {
            block = entry->item;
            __builtin_prefetch(block);
            return lift_at(arena, &cursor) && retire(arena, block);
        }
        block = find(&arena->displaced, arena->event->address);
    } else {
        block = find_addressless(arena);
    }
    return block ? end_block(arena, block) : note_unknown(arena, ARENA_UNKNOWN_BLOCK);
}

bool blocks_move(arena_state *arena, const arena_block **moved) {
    arena_block *displaced = find(&arena->displaced, arena->event->address);
    arena_block *block = find(&arena->placed, arena->event->address);
    if (block == NULL || (displaced != NULL && displaced->bytes > 0)) {
        block = displaced;
    }
    *moved = block;
    if (block == NULL) {
        return note_unknown(arena, ARENA_UNKNOWN_BLOCK);
    }
    int64_t extent;
    if (!lift(arena, block, &extent)) {
        return false;
    }
    block->address = (uint64_t)arena->event->detail;
    return place(arena, block, extent, ARENA_MOVE_OVERLAP);
}

bool blocks_set_extent(arena_state *arena, int64_t bytes) {
    arena_block *block = find(&arena->placed, arena->event->address);
    if (block == NULL) {
        return note_unknown(arena, ARENA_UNKNOWN_BLOCK);
    }
    int64_t extent;
    return lift(arena, block, &extent) && place(arena, block, bytes, ARENA_MOVE_OVERLAP);
}

bool blocks_set_tag(arena_state *arena) {
    arena_block *block = find(&arena->placed, arena->event->address);
    block = block ? block : find(&arena->displaced, arena->event->address);
    if (block == NULL) {
        return note_unknown(arena, ARENA_UNKNOWN_BLOCK);
    }
    block->tag = arena->event->tag;
    return true;
}

bool blocks_end_since(arena_state *arena, int64_t ordinal, bool inherited_too) {
    while (arena->newest != NULL && arena->newest->ordinal >= ordinal &&
           (inherited_too || !arena->newest->inherited)) {
        if (!end_block(arena, arena->newest)) {
            return false;
        }
    }
    return true;
}
