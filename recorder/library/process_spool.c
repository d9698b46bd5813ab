/* This process's two spool files. No descriptor stays open, since the program may close it and
 * reuse its number: each file is opened by name when it has to grow. */
#include "recorder/library/library.h"

#include "base/array.h"
#include "base/file_lock.h"
#include "recorder/spool/sync.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FIRST_BLOCKS = 4,
    LARGEST_GROWTH = 64,
    FIRST_DEFINITION_BYTES = 64 * 1024
};

process_spool own_spool;

static region definitions;
/* Definitions are numbered by position, so none may follow one that was lost. */
static bool definitions_are_cut;
static bool cannot_be_made;

static int open_own_file(const char *name, int flags) {
    return spool_is_replaced(own_spool.folder, current_control())
               ? -1
               : spool_open_file(own_spool.folder, own_spool.number, name, O_RDWR | flags);
}

/* Space is reserved before it is mapped, or a full disk would raise SIGBUS. */
static bool reserve_space(int file, size_t from, size_t to) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && to > limit.rlim_cur) {
        return false; /* or SIGXFSZ would end the program */
    }
    int error = EINTR;
    while (error == EINTR) {
        error = posix_fallocate(file, (off_t)from, (off_t)(to - from));
    }
    return error == 0;
}

static void *map_file(int file, size_t size) {
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }
    madvise(mapping, size, MADV_DONTDUMP);
    return mapping;
}

static bool grow_definitions(size_t wanted, int flags) {
    size_t size = definitions.size ? definitions.size : FIRST_DEFINITION_BYTES;
    while (size < wanted) {
        size *= 2;
    }
    int file = open_own_file("names", flags);
    if (file < 0) {
        return false;
    }
    void *mapping = reserve_space(file, definitions.size, size) ? map_file(file, size) : NULL;
    close(file);
    if (mapping != NULL) {
        region_free(&definitions);
        definitions = (region){mapping, size};
    }
    return mapping != NULL;
}

void process_spool_define(uint64_t head, const void *payload, size_t length) {
    spool_header *header = own_spool.header;
    if (header == NULL || definitions_are_cut) {
        return;
    }
    size_t start = atomic_load(&header->defined_bytes);
    size_t end = start + head_words(head) * sizeof head;
    if (end > definitions.size && !grow_definitions(end, 0)) {
        definitions_are_cut = true;
        return;
    }
    char *place = (char *)definitions.bytes + start;
    memcpy(place, &head, sizeof head);
    memcpy(place + sizeof head, payload, length);
    atomic_store_explicit(&header->defined_bytes, end, memory_order_release);
}

bool process_spool_grow(void) {
    uint32_t count = atomic_load(&own_spool.header->block_count);
    uint32_t grown = count + (count < LARGEST_GROWTH ? count : LARGEST_GROWTH);
    grown = grown < own_spool.block_limit ? grown : own_spool.block_limit;
    int file = grown > count ? open_own_file("events", 0) : -1;
    if (file < 0) {
        return false;
    }
    bool reserved = reserve_space(file, spool_block_offset(own_spool.block_limit, count),
                                  spool_block_offset(own_spool.block_limit, grown));
    close(file);
    if (reserved) {
        atomic_store(&own_spool.header->block_count, grown);
    }
    return reserved;
}

static int64_t number_in_environment(const char *variable) {
    const char *text = getenv(variable);
    char *end = NULL;
    long long number = text ? strtoll(text, &end, 10) : -1;
    return number >= 0 && end != text && *end == '\0' ? number : CELL_NULL;
}

static void describe_process(spool_header *header) {
    /* The innermost launcher first: torchrun or mpirun may itself run under Slurm. */
    static const char *const launchers[][2] = {{"RANK", "WORLD_SIZE"},
                                               {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_NTASKS"}};
    header->rank = header->world_size = CELL_NULL;
    for (size_t i = 0; i < COUNT_OF(launchers) && header->rank == CELL_NULL; i++) {
        header->rank = number_in_environment(launchers[i][0]);
        if (header->rank != CELL_NULL) {
            header->world_size = number_in_environment(launchers[i][1]);
        }
    }
    header->pid = getpid();
    header->parent_pid = getppid();
    snprintf(header->program, sizeof header->program, "%s", program_invocation_short_name);
    gethostname(header->host, sizeof header->host - 1);
}

/* The mapping holds the lock that shows the collector that this process is alive. */
static spool_header *make_files(void) {
    int file = open_own_file("events", O_CREAT | O_EXCL);
    if (file < 0) {
        return NULL;
    }
    spool_header *header = NULL;
    if (file_lock(file, LOCK_PROCESS, F_WRLCK) &&
        reserve_space(file, 0, spool_block_offset(own_spool.block_limit, FIRST_BLOCKS)) &&
        grow_definitions(0, O_CREAT | O_EXCL)) {
        header = map_file(file, spool_mapped_size(own_spool.block_limit));
    }
    close(file);
    return header;
}

bool process_spool_ensure(void) {
    if (own_spool.header != NULL || cannot_be_made) {
        return !cannot_be_made;
    }
    spool_control *control = current_control();
    own_spool.number = atomic_fetch_add(&control->numbers_taken, 1) + 1;
    own_spool.block_limit = control->block_limit;
    spool_header *header = tables_are_torn ? NULL : make_files();
    if (header == NULL) {
        cannot_be_made = true;
        return false;
    }
    describe_process(header);
    atomic_store(&header->block_count, FIRST_BLOCKS);
    atomic_store(&header->magic, SPOOL_MAGIC);
    atomic_fetch_add(&control->spools_ready, 1);
    sync_ring(&control->doorbell);
    own_spool.header = header;
    names_define_all();
    arenas_define_all();
    return true;
}

void process_spool_leave(void) {
    if (own_spool.header != NULL) {
        mapping_retire(own_spool.header, spool_mapped_size(own_spool.block_limit));
    }
    own_spool.header = NULL;
    region_free(&definitions);
    definitions_are_cut = cannot_be_made = false;
    blocks_forget();
}
