#include "allocator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    POOL_STEP = 512 /* a pool grows by multiples of this many units of alignment */
};

/* ---- The data in a block ---- */

static uint64_t address_of(const allocator *arena, const block *held) {
    return arena->address + held->offset;
}

static unsigned char *data_of(const allocator *arena, const block *held) {
    return arena->memory + held->offset / arena->options.scale;
}

static size_t data_size(const allocator *arena, const block *held) {
    return held->is_lent ? 0 : held->bytes / arena->options.scale;
}

/* A block repeats a stretch of noise that its serial number picks. */
static const unsigned char *pattern_of(const allocator *arena, const block *held) {
    return arena->noise + held->serial % PATTERN_BYTES;
}

static size_t next_piece(size_t remaining) {
    return remaining < PATTERN_BYTES ? remaining : PATTERN_BYTES;
}

static void fill(const allocator *arena, const block *held) {
    for (size_t done = 0, size = data_size(arena, held); done < size; done += PATTERN_BYTES) {
        memcpy(data_of(arena, held) + done, pattern_of(arena, held), next_piece(size - done));
    }
}

static void verify(const allocator *arena, const block *held) {
    const unsigned char *data = data_of(arena, held);
    for (size_t done = 0, size = data_size(arena, held); done < size; done += PATTERN_BYTES) {
        if (memcmp(data + done, pattern_of(arena, held), next_piece(size - done)) != 0) {
            fprintf(stderr, "the data of allocation %" PRIu64 " was damaged\n", held->serial);
            abort();
        }
    }
}

/* ---- Free space ---- */

static uint64_t hole_after(const allocator *arena, const block *held) {
    uint64_t end = held->next == &arena->edge ? arena->options.capacity : held->next->offset;
    return end - held->offset - held->bytes;
}

static uint64_t free_bytes(const allocator *arena) {
    return arena->options.capacity - arena->books.live_bytes;
}

static uint64_t largest_hole(const allocator *arena) {
    uint64_t largest = hole_after(arena, &arena->edge);
    for (const block *held = arena->edge.next; held != &arena->edge; held = held->next) {
        uint64_t hole = hole_after(arena, held);
        largest = hole > largest ? hole : largest;
    }
    return largest;
}

static double fragmentation(const allocator *arena) {
    return free_bytes(arena) == 0 ? 0 : 1 - (double)largest_hole(arena) / (double)free_bytes(arena);
}

static void note_peaks(allocator *arena) {
    bookkeeping *books = &arena->books;
    double now = fragmentation(arena);
    books->peak_fragmentation = now > books->peak_fragmentation ? now : books->peak_fragmentation;
    books->peak_bytes =
        books->live_bytes > books->peak_bytes ? books->live_bytes : books->peak_bytes;
}

/* Returns the block that the chosen hole follows, or NULL. The room at the top comes last. */
static block *find_hole(allocator *arena, uint64_t bytes) {
    block *best = NULL;
    block *last = arena->edge.previous;
    for (block *held = &arena->edge; held != last; held = held->next) {
        uint64_t hole = hole_after(arena, held);
        if (hole >= bytes && arena->options.policy == FIRST_FIT) {
            return held;
        }
        if (hole >= bytes && (best == NULL || hole < hole_after(arena, best))) {
            best = held;
        }
    }
    return best == NULL && hole_after(arena, last) >= bytes ? last : best;
}

void allocator_compact(allocator *arena) {
    bookkeeping *books = &arena->books;
    uint64_t largest_before = largest_hole(arena);
    double fragmentation_before = fragmentation(arena);

    warplog_defrag_begin(arena->blocks_logged, arena->strategy);
    for (block *held = arena->edge.next; held != &arena->edge; held = held->next) {
        block before = *held;
        held->offset = held->previous->offset + held->previous->bytes;
        if (held->offset != before.offset) {
            memmove(data_of(arena, held), data_of(arena, &before), data_size(arena, held));
            warplog_defrag_move(arena->blocks_logged, address_of(arena, &before),
                                address_of(arena, held));
            books->moved_bytes += held->bytes;
            books->moved_blocks++;
        }
    }
    warplog_defrag_end(arena->blocks_logged, true);

    for (const block *held = arena->edge.next; held != &arena->edge; held = held->next) {
        verify(arena, held);
    }
    books->cycles++;
    books->contiguous_gain += largest_hole(arena) - largest_before;
    books->fragmentation_reduction += fragmentation_before - fragmentation(arena);
}

/* ---- The allocator ---- */

static void begin(allocator *arena, const char *name) {
    arena->edge.previous = arena->edge.next = &arena->edge;
    for (size_t index = 0; index < sizeof arena->noise; index++) {
        arena->noise[index] = (unsigned char)(index * index * 0x9E3779B1U >> 24);
    }
    arena->strategy = warplog_intern("slide");
    arena->logged = warplog_arena_create_with_layout(
        name, WARPLOG_HOST, arena->options.is_opaque ? WARPLOG_OPAQUE : WARPLOG_CONTIGUOUS);
    arena->blocks_logged = arena->options.is_opaque ? 0 : arena->logged;
}

bool allocator_open(allocator *arena, const char *name, const allocator_options *options) {
    *arena = (allocator){.options = *options};
    arena->memory = malloc(options->capacity / options->scale + 1);
    if (arena->memory == NULL) {
        return false;
    }
    arena->address = (uintptr_t)arena->memory;
    begin(arena, name);
    if (options->is_opaque) {
        warplog_arena_set_capacity(arena->logged, options->capacity);
    } else {
        warplog_arena_reserve(arena->logged, arena->address, options->capacity);
    }
    return true;
}

void allocator_open_pool(allocator *pool, const char *name, allocator *parent) {
    *pool = (allocator){.options = parent->options, .parent = parent};
    pool->options.capacity = 0;
    begin(pool, name);
}

/* It leaves out warplog_arena_destroy, so that reports show what the workload left live. */
void allocator_close(allocator *arena) {
    for (block *held = arena->edge.next, *next; held != &arena->edge; held = next) {
        next = held->next;
        verify(arena, held);
        free(held);
    }
    if (arena->parent == NULL) {
        free(arena->memory);
    }
}

uint64_t charged_bytes(uint64_t bytes, uint64_t alignment) {
    return bytes == 0 ? alignment : (bytes + alignment - 1) / alignment * alignment;
}

static block *allocate(allocator *arena, uint64_t bytes, warplog_name tag, bool is_lent);

static bool grow(allocator *pool, uint64_t bytes) {
    bytes = charged_bytes(bytes, POOL_STEP * pool->options.alignment);
    const block *more = allocate(pool->parent, bytes, warplog_intern("pool memory"), true);
    if (more == NULL) {
        return false;
    }
    if (pool->options.capacity == 0) {
        pool->address = address_of(pool->parent, more);
        pool->memory = data_of(pool->parent, more);
        warplog_arena_reserve(pool->logged, pool->address, bytes);
    } else {
        warplog_arena_resize(pool->logged, pool->address, pool->options.capacity + bytes);
    }
    pool->options.capacity += bytes;
    return true;
}

static void note_failure(allocator *arena, uint64_t bytes, warplog_name tag) {
    warplog_arena_fail(arena->logged, bytes, tag);
    arena->books.failures++;
}

static block *make_room(allocator *arena, uint64_t bytes, warplog_name tag) {
    bool compacts = arena->options.compacts;
    uint64_t usable = compacts ? free_bytes(arena) : hole_after(arena, arena->edge.previous);
    if (usable < bytes && (arena->parent == NULL || !grow(arena, bytes - usable))) {
        return NULL;
    }
    if (find_hole(arena, bytes) == NULL) {
        if (arena->options.retries) {
            note_failure(arena, bytes, tag);
        }
        allocator_compact(arena);
    }
    return find_hole(arena, bytes);
}

static block *allocate(allocator *arena, uint64_t bytes, warplog_name tag, bool is_lent) {
    uint64_t charged = charged_bytes(bytes, arena->options.alignment);
    block *previous = find_hole(arena, charged);
    previous = previous ? previous : make_room(arena, charged, tag);
    block *made = previous ? malloc(sizeof *made) : NULL;
    if (made == NULL) {
        note_failure(arena, charged, tag);
        return NULL;
    }
    *made = (block){.offset = previous->offset + previous->bytes,
                    .bytes = charged,
                    .serial = ++arena->books.allocations,
                    .is_lent = is_lent,
                    .previous = previous,
                    .next = previous->next};
    made->next->previous = previous->next = made;
    fill(arena, made);
    warplog_arena_alloc_detailed(arena->blocks_logged, address_of(arena, made), charged, tag, bytes,
                                 WARPLOG_UNKNOWN);
    arena->books.allocated_bytes += charged;
    arena->books.live_bytes += charged;
    if (made->offset + charged > arena->books.high_water) {
        arena->books.high_water = made->offset + charged;
    }
    note_peaks(arena);
    return made;
}

block *allocator_alloc(allocator *arena, uint64_t bytes, warplog_name tag) {
    block *made = allocate(arena, bytes, tag, false);
    if (made == NULL) {
        fprintf(stderr,
                "out of memory: %" PRIu64 " bytes wanted, %" PRIu64 " free, %" PRIu64
                " in the largest hole\n",
                bytes, free_bytes(arena), largest_hole(arena));
    }
    return made;
}

static void release_after(allocator *arena, block *previous) {
    block *freed = previous->next;
    verify(arena, freed);
    previous->next = freed->next;
    freed->next->previous = previous;
    arena->books.live_bytes -= freed->bytes;
    free(freed);
}

void allocator_free(allocator *arena, block *freed) {
    warplog_arena_free(arena->blocks_logged, address_of(arena, freed));
    release_after(arena, freed->previous);
    note_peaks(arena);
}

checkpoint allocator_checkpoint(allocator *arena) {
    arena->books.checkpoints++;
    return (checkpoint){arena->books.allocations, warplog_arena_checkpoint(arena->blocks_logged)};
}

/* One event says it all: replay works out which blocks went. */
void allocator_rollback(allocator *arena, checkpoint mark) {
    warplog_arena_rollback(arena->blocks_logged, mark.logged);
    for (block *kept = &arena->edge; kept->next != &arena->edge;) {
        if (kept->next->serial > mark.serial) {
            release_after(arena, kept);
        } else {
            kept = kept->next;
        }
    }
    arena->books.rollbacks++;
    note_peaks(arena);
}

static void print_count(const char *name, uint64_t value) {
    printf("%-32s %" PRIu64 "\n", name, value);
}

static void print_ratio(const char *name, double value) {
    printf("%-32s %.9f\n", name, value);
}

void allocator_print(const allocator *arena) {
    const bookkeeping *books = &arena->books;
    print_count("capacity", arena->options.capacity);
    print_count("total_allocations", books->allocations);
    print_count("total_bytes_allocated", books->allocated_bytes);
    print_count("current_bytes_allocated", books->live_bytes);
    print_count("peak_bytes_allocated", books->peak_bytes);
    print_count("high_water", books->high_water);
    print_count("failed_allocations", books->failures);
    print_count("checkpoint_count", books->checkpoints);
    print_count("rollback_count", books->rollbacks);
    print_count("total_cycles", books->cycles);
    print_count("total_bytes_moved", books->moved_bytes);
    print_count("objects_relocated", books->moved_blocks);
    print_count("largest_free", largest_hole(arena));
    print_ratio("peak_fragmentation", books->peak_fragmentation);
    print_ratio("current_fragmentation", fragmentation(arena));
    if (books->cycles > 0) {
        print_ratio("average_fragmentation_reduction",
                    books->fragmentation_reduction / (double)books->cycles);
    }
    if (books->moved_bytes > 0) {
        print_ratio("compaction_efficiency",
                    (double)books->contiguous_gain / (double)books->moved_bytes);
    }
}
