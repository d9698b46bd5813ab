/* Call stacks, as names: a line of "FILE+0xOFFSET" per frame, which the collector symbolises. */
#include "recorder/library/library.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_FRAMES = 40,
    MOST_TEXT = 4096,
    CACHE_SLOTS = 1 << 14
};

/* Half of a stack's hash, and its name. */
static _Atomic uint64_t cache[CACHE_SLOTS];
static char program_path[PATH_MAX];

void stacks_start(void) {
    void *frame;
    backtrace(&frame, 1); /* the first call loads the unwinder, which calls malloc */
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) > 0) {
        atomic_store(&recording.captures_stacks, true);
    }
}

typedef struct {
    uintptr_t address, base;
    const char *path;
} place;

static int find_place(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    place *wanted = context;
    for (int index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[index];
        if (part->p_type == PT_LOAD &&
            wanted->address - object->dlpi_addr - part->p_vaddr < part->p_memsz) {
            wanted->base = object->dlpi_addr;
            wanted->path = *object->dlpi_name ? object->dlpi_name : program_path;
            return 1;
        }
    }
    return 0;
}

/* dladdr would wait for the loader's lock, whose holder may be waiting for the allocator's. */
static place place_of(uintptr_t address) {
    place found = {address, 0, "?"};
    dl_iterate_phdr(find_place, &found);
    return found;
}

static warplog_name describe(void *const *frames, int count) {
    char text[MOST_TEXT];
    size_t length = 0;
    const char *own_path = place_of((uintptr_t)stacks_start).path;
    for (int index = 0; index < count; index++) {
        place frame = place_of((uintptr_t)frames[index] - 1); /* within the call */
        if (frame.path == own_path) {
            length = 0; /* what is further in, such as a sanitizer's wrapper, is ours too */
            continue;
        }
        size_t room = sizeof text - length;
        size_t added = (size_t)snprintf(text + length, room, "%s+0x%zx\n", frame.path,
                                        (size_t)(frame.address - frame.base));
        if (added >= room) {
            break;
        }
        length += added;
    }
    text[length] = '\0';
    return length > 0 ? intern_as(text, NAME_STACK) : 0;
}

uint32_t stack_here(void) {
    if (!captures_stacks() || !is_recording() || this_thread.is_unwinding) {
        return 0;
    }
    int saved_errno = errno;
    this_thread.is_unwinding = true;
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    uint64_t hash = XXH3_64bits(frames, (size_t)count * sizeof *frames);
    _Atomic uint64_t *slot = &cache[hash % CACHE_SLOTS];
    uint64_t known = atomic_load(slot);
    if (known >> 32 != hash >> 32 || (warplog_name)known == 0) {
        known = hash >> 32 << 32 | describe(frames, count);
        atomic_store(slot, known);
    }
    this_thread.is_unwinding = false;
    errno = saved_errno;
    return (warplog_name)known;
}
