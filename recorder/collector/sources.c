/* Finds the spools of recorded processes, and lets go of what has been committed. */
#include "recorder/collector/state.h"

#include "base/file_lock.h"
#include "base/path.h"
#include "recorder/spool/sync.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SOURCES_AT_A_TIME = 128
};

static void source_free(const collector *running, source *process) {
    if (process->header != NULL) {
        munmap(process->header, spool_mapped_size(running->block_limit));
    }
    if (process->events_file >= 0) {
        close(process->events_file);
    }
    if (process->names_file >= 0) {
        close(process->names_file);
    }
    for (size_t i = 0; i < process->lanes.count; i++) {
        array_free(&process->lanes.items[i].open);
    }
    array_free(&process->lanes);
    array_free(&process->positions);
    array_free(&process->names);
    array_free(&process->arenas);
    map_free(&process->first_lanes);
    free(process);
}

/* Leaves `header` NULL where the files are gone or not yet complete. */
static bool open_files(const collector *running, source *process, failure *error) {
    process->events_file = spool_open_file(running->folder, process->number, "events", O_RDWR);
    if (process->events_file >= 0) {
        process->names_file = spool_open_file(running->folder, process->number, "names", O_RDONLY);
    }
    struct stat file;
    if (process->names_file < 0 || fstat(process->events_file, &file) != 0) {
        return errno == ENOENT || fail_errno(error, errno, "cannot read %s", running->folder);
    }
    if ((size_t)file.st_size < spool_block_offset(running->block_limit, 0)) {
        return true;
    }
    spool_header *header = mmap(NULL, spool_mapped_size(running->block_limit),
                                PROT_READ | PROT_WRITE, MAP_SHARED, process->events_file, 0);
    if (header == MAP_FAILED) {
        return fail_errno(error, errno, "cannot map %s", running->folder);
    }
    if (atomic_load(&header->magic) == SPOOL_MAGIC) {
        process->header = header;
    } else {
        munmap(header, spool_mapped_size(running->block_limit));
    }
    return true;
}

source *source_add(collector *running, uint32_t number, failure *error) {
    source *process = calloc(1, sizeof *process);
    if (process == NULL || !map_insert(&running->source_numbers, number) ||
        !array_push(&running->sources, process)) {
        free(process);
        (void)fail_memory(error);
        return NULL;
    }
    process->number = number;
    process->events_file = process->names_file = -1;
    return open_files(running, process, error) ? process : NULL;
}

static void remove_source(collector *running, size_t place) {
    source *process = running->sources.items[place];
    running->sources.items[place] = running->sources.items[--running->sources.count];
    map_remove(&running->source_numbers, process->number, NULL);
    source_free(running, process);
}

static bool admit(collector *running, uint32_t number, failure *error) {
    source *process = source_add(running, number, error);
    if (process == NULL) {
        return false;
    }
    const spool_header *header = process->header;
    if (header == NULL) {
        remove_source(running, running->sources.count - 1);
        return true;
    }
    store *trace = running->trace;
    process_row row = {.pid = header->pid,
                       .parent_pid = header->parent_pid,
                       .rank = header->rank,
                       .world_size = header->world_size,
                       .end_ns = CELL_NULL};
    row.name =
        store_name_bytes(trace, header->program, strnlen(header->program, sizeof header->program));
    row.host = store_name_bytes(trace, header->host, strnlen(header->host, sizeof header->host));
    process->process = store_add_process(trace, &row);
    running->sources_found++;
    running->has_changes = true;
    return true;
}

bool sources_discover(collector *running, bool *has_more, failure *error) {
    size_t limit = running->sources.count + SOURCES_AT_A_TIME;
    *has_more = false;
    if (spool_is_replaced(running->folder, running->control)) {
        return true;
    }
    DIR *listing = opendir(running->folder);
    if (listing == NULL) {
        return errno == ENOENT || fail_errno(error, errno, "cannot read %s", running->folder);
    }
    bool healthy = true;
    for (const struct dirent *entry = NULL; healthy && !*has_more && (entry = readdir(listing));) {
        char *suffix = NULL;
        uint32_t number = (uint32_t)strtoul(entry->d_name, &suffix, 10);
        if (number > 0 && strcmp(suffix, ".events") == 0 &&
            !map_find(&running->source_numbers, number)) {
            healthy = admit(running, number, error);
            *has_more = running->sources.count == limit;
        }
    }
    closedir(listing);
    return healthy;
}

bool source_is_alive(const source *process) {
    return process->header != NULL && file_is_locked_by_another(process->events_file, LOCK_PROCESS);
}

static void release_blocks(source *process) {
    bool any = false;
    for (size_t block = 0; block < process->positions.count; block++) {
        if (process->positions.items[block].is_spent) {
            process->positions.items[block] = (block_position){0};
            atomic_store(&process->header->tickets[block], 0);
            any = true;
        }
    }
    if (any) {
        sync_ring(&process->header->releases);
    }
}

/* Its positions are about to be forgotten, so its events must never be read again, even if the
 * folder has been moved and the files stay. */
static void discard_files(const collector *running, const source *process) {
    if (process->header != NULL) {
        atomic_store(&process->header->magic, 0);
    }
    static const char *const names[] = {"events", "names"};
    bool is_own_folder = !spool_is_replaced(running->folder, running->control);
    for (size_t i = 0; is_own_folder && i < COUNT_OF(names); i++) {
        char path[PATH_MAX];
        if (path_format(path, &(failure){0}, "%s/%u.%s", running->folder, process->number,
                        names[i])) {
            unlink(path);
        }
    }
}

void sources_release(collector *running) {
    for (size_t place = running->sources.count; place-- > 0;) {
        source *process = running->sources.items[place];
        if (process->has_ended) {
            discard_files(running, process);
            remove_source(running, place);
        } else {
            release_blocks(process);
        }
    }
    running->spent_blocks = 0;
}

void sources_free(collector *running) {
    while (running->sources.count > 0) {
        remove_source(running, running->sources.count - 1);
    }
    array_free(&running->sources);
    map_free(&running->source_numbers);
}
