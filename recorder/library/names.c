/* The process's names. They outlive recordings, and are defined anew in each spool. */
#include "recorder/library/library.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    size_t offset; /* in `texts` */
    uint32_t length, hash;
    uint32_t first_arena;
    name_form form;
} name_entry;

static region texts, entries, slots;
static size_t text_bytes;
static uint32_t name_count;

static name_entry *entry_of(warplog_name name) {
    return (name_entry *)entries.bytes + (name - 1);
}

static const char *text_of(const name_entry *entry) {
    return (const char *)texts.bytes + entry->offset;
}

uint32_t *name_first_arena(warplog_name name) {
    return &entry_of(name)->first_arena;
}

void name_copy_text(warplog_name name, char *text, size_t size) {
    size_t length = name - 1 < name_count && !tables_are_torn ? entry_of(name)->length : 0;
    length = length < size ? length : size - 1;
    if (length > 0) {
        memcpy(text, text_of(entry_of(name)), length);
    }
    text[length] = '\0';
}

/* The slot that holds this text's name, or the empty one where it belongs. */
static warplog_name *find_slot(const char *text, size_t length, uint32_t hash) {
    size_t mask = slots.size / sizeof(warplog_name) - 1;
    for (size_t position = hash;; position++) {
        warplog_name *slot = (warplog_name *)slots.bytes + (position & mask);
        if (*slot == 0) {
            return slot;
        }
        const name_entry *entry = entry_of(*slot);
        if (entry->hash == hash && entry->length == length &&
            memcmp(text_of(entry), text, length) == 0) {
            return slot;
        }
    }
}

static bool keep_slots_half_empty(void) {
    size_t wanted = 2 * ((size_t)name_count + 1) * sizeof(warplog_name);
    if (wanted <= slots.size) {
        return true;
    }
    region larger = {0};
    if (name_count >= INT32_MAX || !region_reserve(&larger, wanted)) {
        return false;
    }
    region_free(&slots);
    slots = larger;
    for (warplog_name name = 1; name <= name_count; name++) {
        const name_entry *entry = entry_of(name);
        *find_slot(text_of(entry), entry->length, entry->hash) = name;
    }
    return true;
}

static void define(warplog_name name) {
    const name_entry *entry = entry_of(name);
    process_spool_define(record_head(DEFINE_NAME, entry->form, 0, 1 + text_words(entry->length)),
                         text_of(entry), entry->length);
}

void names_define_all(void) {
    for (warplog_name name = 1; name <= name_count; name++) {
        define(name);
    }
}

static warplog_name intern(const char *text, size_t length, uint32_t hash, name_form form) {
    if (tables_are_torn || !keep_slots_half_empty()) {
        return 0;
    }
    warplog_name *slot = find_slot(text, length, hash);
    if (*slot == 0 && region_reserve(&texts, text_bytes + length + 1) &&
        region_reserve(&entries, ((size_t)name_count + 1) * sizeof(name_entry))) {
        *slot = ++name_count;
        *entry_of(*slot) = (name_entry){
            .offset = text_bytes, .length = (uint32_t)length, .hash = hash, .form = form};
        memcpy((char *)texts.bytes + text_bytes, text, length);
        text_bytes += length;
        define(*slot);
    }
    return *slot;
}

uint32_t intern_as(const char *text, name_form form) {
    if (text == NULL) {
        return 0;
    }
    size_t length = strnlen(text, SPOOL_TEXT_LIMIT);
    uint32_t hash = (uint32_t)XXH3_64bits(text, length) + form; /* so forms never match */
    library_lock();
    warplog_name name = intern(text, length, hash, form);
    library_unlock();
    return name;
}

warplog_name warplog_intern(const char *text) {
    return intern_as(text, NAME_PLAIN);
}
