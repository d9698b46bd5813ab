/* An input is what a crashing program could leave in its spool: a length, that many words of
 * definitions, and then a block's head and records. A live collector reads it. */
#include "tests/fuzz/fuzz.h"

#include "recorder/collector/state.h"
#include "recorder/spool/records.h"
#include "recorder/spool/sync.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static collector *running;
static uint32_t inputs;

static void write_spool_file(const char *name, const void *bytes, size_t length) {
    int file = spool_open_file(collector_spool(running), inputs, name, O_WRONLY | O_CREAT);
    require(file >= 0 && write(file, bytes, length) == (ssize_t)length && close(file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    if (length < sizeof(uint64_t) || length > SPOOL_BLOCK_BYTES) {
        return 0;
    }
    const uint8_t *rest = bytes + sizeof(uint64_t);
    length -= sizeof(uint64_t);
    size_t defined = bytes[0] * sizeof(uint64_t) < length ? bytes[0] * sizeof(uint64_t) : length;
    collector_options options = {.path = "t.db",
                                 .spool_bytes = SPOOL_MIN_BLOCKS * SPOOL_BLOCK_BYTES,
                                 .overwrite = true,
                                 .packed = bytes[1] & 1,
                                 .is_supervised = true};
    failure error;
    running = running ? running : collector_start(&options, &error);
    inputs++;
    size_t size = spool_block_offset(SPOOL_MIN_BLOCKS, 1);
    spool_header *header = calloc(1, size);
    require(running != NULL && header != NULL);
    header->magic = SPOOL_MAGIC;
    header->defined_bytes = defined + bytes[2];
    header->block_count = bytes[3];
    header->last_ticket = bytes[4];
    header->tickets[0] = bytes[5];
    header->tickets[1] = bytes[6];
    header->dropped = bytes[7];
    memcpy(spool_block_at(header, SPOOL_MIN_BLOCKS, 0), rest + defined, length - defined);
    write_spool_file("names", rest, defined);
    write_spool_file("events", header, size);
    free(header);

    running->control->spools_ready++;
    require(collector_drain(running, false, &error));
    if (inputs % INPUTS_PER_TRACE == 0) {
        require(collector_commit(running, &error) && collector_finish(running, &error));
        collector_free(running);
        running = NULL;
    }
    return 0;
}

void fuzz_seeds(fuzz_seed_sink *add) {
    const uint64_t scope = make_scope(1, 1);
    // clang-format off
    const uint64_t seed[] = {
        0x0000010101000006,
        record_head(DEFINE_NAME, 0, 0, 2), 'n',
        record_head(DEFINE_ARENA, 0, 1, 4), 0, 0, ARENA_NEW,
        42, 7,
        record_head(RECORD_ARENA, ARENA_ACTION_ALLOC, 1, ARENA_WORDS), 1, 0, 4096, 64, 1, 60, 3,
        record_head(RECORD_PUSH, TRACK_KIND_STAGE, 1, 3), 2, scope,
        record_head(RECORD_PUSH, TRACK_KIND_RANGE, 0, 4), 3, 0, 't',
        record_head(RECORD_POP, TRACK_KIND_STAGE, 0, 2), 4,
        record_head(RECORD_START, TRACK_KIND_RUN, 1, 4), 5, scope, 1,
        record_head(RECORD_END, 0, 0, 3), 6, 1,
        record_head(RECORD_MARK, TRACK_KIND_RANGE, 1, 3), 7, 0,
        record_head(RECORD_ROW, TABLE_COUNTER_ROWS, 0, 6), THIS_THREAD, 0, 8, 1, 0,
        record_head(RECORD_THREAD_NAME, 0, 1, 2), THIS_THREAD,
        record_head(RECORD_PROBLEM, 0, 1, 3), 1, 2,
        record_head(RECORD_WAIT, 0, 0, 3), 9, 10,
        record_head(RECORD_RESTART, 0, 0, 1),
    };
    // clang-format on
    add(seed, sizeof seed);
}
