/* Reads one process's blocks in the order in which they were claimed. */
#include "recorder/collector/state.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    uint64_t ticket;
    uint32_t block;
} claimed_block;

static int by_ticket(const void *left, const void *right) {
    uint64_t first = ((const claimed_block *)left)->ticket;
    uint64_t second = ((const claimed_block *)right)->ticket;
    return (first > second) - (first < second);
}

/* The file's size decides, since touching a block beyond it would raise SIGBUS. */
void source_count_blocks(collector *running, source *process) {
    size_t known = process->positions.count;
    size_t count = atomic_load(&process->header->block_count);
    struct stat file;
    if (count <= known || fstat(process->events_file, &file) != 0) {
        return;
    }
    size_t first = spool_block_offset(running->block_limit, 0);
    size_t present =
        (size_t)file.st_size > first ? ((size_t)file.st_size - first) / SPOOL_BLOCK_BYTES : 0;
    count = count < present ? count : present;
    count = count < running->block_limit ? count : running->block_limit;
    if (count > known && check_memory(running, array_reserve(&process->positions, count))) {
        memset(process->positions.items + known, 0, (count - known) * sizeof(block_position));
        process->positions.count = count;
    }
}

static void read_block(collector *running, source *process, claimed_block claimed) {
    const spool_block *block = spool_block_at(process->header, running->block_limit, claimed.block);
    block_position *position = &process->positions.items[claimed.block];
    if (position->ticket != claimed.ticket) {
        *position = (block_position){.ticket = claimed.ticket};
    }
    bool is_sealed = atomic_load(&block->sealed) != 0;
    uint32_t used = atomic_load(&block->used);
    used = used < SPOOL_BLOCK_WORDS ? used : SPOOL_BLOCK_WORDS;
    if (used > position->words) {
        store_records(running, process, block->thread, block->words + position->words,
                      used - position->words);
        position->words = used;
        running->has_changes = true;
        running->nap_ns = 0;
        atomic_fetch_add(&running->control->progress, 1);
    }
    if (is_sealed) {
        position->is_spent = true;
        running->spent_blocks++;
    }
}

static void count_drops(collector *running, source *process) {
    uint64_t dropped = atomic_load(&process->header->dropped);
    if (dropped > process->dropped) {
        store_problem(
            running->trace, "dropped events", process->process,
            "the spool was full, or each of its blocks was held by a thread; raise --spool-size",
            (int64_t)(dropped - process->dropped));
        process->dropped = dropped;
        running->has_changes = true;
    }
}

bool source_drain(collector *running, source *process, failure *error) {
    uint64_t last_ticket = atomic_load(&process->header->last_ticket);
    source_count_blocks(running, process);
    source_read_definitions(running, process);
    ARRAY(claimed_block) unread = {0};
    for (uint32_t block = 0; block < process->positions.count; block++) {
        uint64_t ticket = atomic_load(&process->header->tickets[block]);
        if (ticket != 0 && ticket <= last_ticket && !process->positions.items[block].is_spent) {
            check_memory(running, array_push(&unread, (claimed_block){ticket, block}));
        }
    }
    if (unread.count > 1) {
        qsort(unread.items, unread.count, sizeof *unread.items, by_ticket);
    }
    bool healthy = true;
    for (size_t i = 0; i < unread.count && healthy; i++) {
        read_block(running, process, unread.items[i]);
        healthy = collector_commit_if_due(running, error);
    }
    array_free(&unread);
    count_drops(running, process);
    return healthy;
}
