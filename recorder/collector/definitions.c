/* Turns a process's own numbers for names and arenas into the store's. A recovery reads the
 * definitions again from the start, and the store answers with the same ids. */
#include "recorder/collector/state.h"

#include "store/gpu_records.h"

#include <string.h>
#include <unistd.h>

enum {
    CHUNK_WORDS = 8192
};

int64_t name_from_words(collector *running, const uint64_t *words, size_t count) {
    const char *text = (const char *)words;
    return store_name_bytes(running->trace, text, strnlen(text, count * sizeof *words));
}

static int64_t define_name(collector *running, const uint64_t *record) {
    const char *text = (const char *)(record + 1);
    size_t room = (head_words(record[0]) - 1) * sizeof *record;
    size_t length = strnlen(text, room);
    if (head_variant(record[0]) == NAME_CALL) {
        return store_call_name(running->trace, text, length);
    }
    char *readable = NULL;
    if (length < room && head_variant(record[0]) == NAME_SYMBOL) {
        readable = demangle(text);
    } else if (length < room && head_variant(record[0]) == NAME_STACK) {
        readable = symbolize_stack(&running->symbols, text);
        atomic_fetch_add(&running->control->progress, 1); /* reading a large library takes long */
    }
    int64_t name = readable ? store_name(running->trace, readable)
                            : store_name_bytes(running->trace, text, length);
    free(readable);
    return name;
}

static int64_t known_name(collector *running, const source *process, uint64_t name) {
    return name - 1 < process->names.count ? process->names.items[name - 1]
                                           : store_name(running->trace, "(unknown name)");
}

static void define_arena(collector *running, source *process, const uint64_t *record) {
    int64_t device = (int64_t)record[1];
    source_arena arena = {
        .identity = {.process = process->process,
                     .device = device < 0 ? CELL_NULL : device,
                     .name = known_name(running, process, head_argument(record[0])),
                     .layout = head_variant(record[0]),
                     .partial = record[3] == ARENA_IN_USE},
        .first_sequence = record[2],
    };
    if (record[3] != ARENA_DESTROYED) {
        arena.identity.id = store_arena(running->trace, &arena.identity);
        running->has_changes = true;
    }
    check_memory(running, array_push(&process->arenas, arena));
}

/* Returns how many words were whole definitions. */
static size_t define_all(collector *running, source *process, const uint64_t *words, size_t count) {
    size_t at = 0;
    while (at < count && head_words(words[at]) <= count - at) {
        const uint64_t *record = words + at;
        size_t length = head_words(record[0]);
        if (head_kind(record[0]) == DEFINE_NAME && length >= 2) {
            int64_t name = define_name(running, record);
            check_memory(running, array_push(&process->names, name));
        } else if (head_kind(record[0]) == DEFINE_ARENA && length >= 4) {
            define_arena(running, process, record);
        } else {
            break;
        }
        at += length;
    }
    return at;
}

void source_read_definitions(collector *running, source *process) {
    uint64_t end = atomic_load(&process->header->defined_bytes);
    while (process->defined_bytes < end) {
        uint64_t words[CHUNK_WORDS];
        uint64_t left = end - process->defined_bytes;
        ssize_t got = pread(process->names_file, words, left < sizeof words ? left : sizeof words,
                            (off_t)process->defined_bytes);
        size_t used =
            got > 0 ? define_all(running, process, words, (size_t)got / sizeof *words) : 0;
        process->defined_bytes = used ? process->defined_bytes + used * sizeof *words : UINT64_MAX;
        atomic_fetch_add(&running->control->progress, 1);
        if (used == 0) {
            store_problem(running->trace, "damaged spool", process->process, "names are missing",
                          1);
        }
    }
}

int64_t source_name(collector *running, source *process, uint64_t name) {
    if (name == 0 || name == (uint64_t)CELL_NULL) {
        return CELL_NULL;
    }
    if (name > process->names.count) {
        source_read_definitions(running, process);
    }
    if (name > process->names.count) {
        store_problem(running->trace, "unknown names", process->process,
                      "a handle that is not a name, or the spool had no room for its text", 1);
    }
    return known_name(running, process, name);
}

const source_arena *source_find_arena(collector *running, source *process, uint32_t arena) {
    if (arena > process->arenas.count) {
        source_read_definitions(running, process);
    }
    if (arena == 0 || arena > process->arenas.count) {
        return NULL;
    }
    source_arena *found = &process->arenas.items[arena - 1];
    if (found->identity.id == 0) {
        found->identity.id = store_arena(running->trace, &found->identity);
    }
    return found;
}
