/* Ranges of every kind, for the C API and NVTX alike. Call only while recording. */
#ifndef WARPLOG_RECORDER_LIBRARY_RANGES_H
#define WARPLOG_RECORDER_LIBRARY_RANGES_H

#include "recorder/library/capture_range.h"

/* An interned name, or else text. Text is copied into the record and not kept in the process, so a
 * program may give every range a name of its own. */
typedef struct {
    uint32_t name;
    const char *text;
} range_label;

/* `kind` is RECORD_PUSH, RECORD_MARK or, with a span, RECORD_START. */
static inline __attribute__((always_inline)) void emit_beginning(record_kind kind,
                                                                 unsigned track_kind,
                                                                 range_label label, uint64_t scope,
                                                                 uint64_t span) {
    if (watches_ranges()) {
        capture_range_begin(kind, track_kind, label.name, label.text, scope_domain(scope), span);
    }
    size_t fixed = kind == RECORD_START ? 4 : 3;
    size_t length = label.text ? strnlen(label.text, SPOOL_TEXT_LIMIT) : 0;
    record_slot slot;
    if (record_begin(&slot, kind, track_kind, label.name,
                     fixed + (label.text ? text_words(length) : 0))) {
        slot.words[2] = scope;
        if (kind == RECORD_START) {
            slot.words[3] = span;
        }
        if (label.text != NULL) {
            write_text(slot.words + fixed, label.text, length);
        }
        slot.words[1] = now_ticks();
        record_publish(slot);
    }
}

static inline void emit_pop(unsigned track_kind, uint32_t domain) {
    uint64_t ticks = now_ticks();
    record_slot slot;
    if (record_begin(&slot, RECORD_POP, track_kind, domain, 2)) {
        slot.words[1] = ticks;
        record_publish(slot);
    }
    if (watches_ranges()) {
        capture_range_pop(track_kind, domain);
    }
}

/* Returns the span to give to emit_end, which ignores 0. */
uint64_t emit_start(unsigned track_kind, range_label label, uint64_t scope);
void emit_end(uint64_t span);
void emit_thread_name(int64_t thread, uint32_t name);

#endif
