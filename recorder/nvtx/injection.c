/* NVTX for unmodified programs. Each shared object that uses NVTX loads NVTX_INJECTION64_PATH and
 * calls InitializeInjectionNvtx2, which fills that object's function tables. A domain or registered
 * string is just its name, so the handles need no memory and never go stale. */
#include "base/array.h"
#include "recorder/library/ranges.h"
#include "recorder/nvtx/messages.h"

#include <wchar.h>

/* What a push or pop returns with no tool attached. */
#ifndef NVTX_NO_PUSH_POP_TRACKING
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#endif

typedef char utf8_buffer[SPOOL_TEXT_LIMIT + 1];

/* wcstombs would depend on the program's locale. The store repairs what is not a character. */
static const char *to_utf8(const wchar_t *wide, utf8_buffer buffer) {
    static const unsigned char lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t length = 0;
    for (; wide != NULL && *wide != 0 && length + 4 <= SPOOL_TEXT_LIMIT; wide++) {
        uint32_t code = (uint32_t)*wide <= 0x10FFFF ? (uint32_t)*wide : 0xFFFD;
        int trailing = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
        buffer[length++] = (char)(lead_bits[trailing] | code >> 6 * trailing);
        while (trailing-- > 0) {
            buffer[length++] = (char)(0x80 | (code >> 6 * trailing & 0x3F));
        }
    }
    buffer[length] = '\0';
    return buffer;
}

static warplog_name name_in(const void *handle) {
    return (warplog_name)(uintptr_t)handle;
}

static void *handle_for(const char *text) {
    return (void *)(uintptr_t)warplog_intern(text);
}

warplog_name nvtx_message_name(uint32_t type, nvtxMessageValue_t message) {
    utf8_buffer buffer;
    switch (type) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return warplog_intern(message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
        return warplog_intern(to_utf8(message.unicode, buffer));
    default:
        return type == NVTX_MESSAGE_TYPE_REGISTERED ? name_in(message.registered) : 0;
    }
}

/* `kind` is RECORD_PUSH, RECORD_MARK or RECORD_START. Returns a start's span. */
static inline uint64_t begin(record_kind kind, nvtxDomainHandle_t domain, range_label label) {
    if (!is_recording()) {
        return 0;
    }
    uint64_t scope = make_scope(name_in(domain), 0);
    if (kind == RECORD_START) {
        return emit_start(TRACK_KIND_ASYNC_RANGE, label, scope);
    }
    emit_beginning(kind, kind == RECORD_PUSH ? TRACK_KIND_RANGE : TRACK_KIND_OTHER, label, scope,
                   0);
    return 0;
}

/* Apart, so that other messages don't pay for the buffer. */
__attribute__((noinline)) static uint64_t begin_wide(record_kind kind, nvtxDomainHandle_t domain,
                                                     const wchar_t *message) {
    utf8_buffer buffer;
    return begin(kind, domain, (range_label){.text = to_utf8(message, buffer)});
}

static uint64_t begin_event(record_kind kind, nvtxDomainHandle_t domain,
                            const nvtxEventAttributes_t *event) {
    range_label label = {0};
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        label.text = event->message.ascii;
        break;
    case NVTX_MESSAGE_TYPE_UNICODE:
        return begin_wide(kind, domain, event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        label.name = name_in(event->message.registered);
        break;
    default:
        break;
    }
    return begin(kind, domain, label);
}

static void domain_mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    begin_event(RECORD_MARK, domain, event);
}

static void mark_event(const nvtxEventAttributes_t *event) {
    domain_mark(NULL, event);
}

static void mark_text(const char *message) {
    begin(RECORD_MARK, NULL, (range_label){.text = message});
}

static void mark_wide(const wchar_t *message) {
    begin_wide(RECORD_MARK, NULL, message);
}

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    return begin_event(RECORD_START, domain, event);
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event) {
    return domain_start(NULL, event);
}

static nvtxRangeId_t start_text(const char *message) {
    return begin(RECORD_START, NULL, (range_label){.text = message});
}

static nvtxRangeId_t start_wide(const wchar_t *message) {
    return begin_wide(RECORD_START, NULL, message);
}

static void end(nvtxRangeId_t span) {
    if (is_recording()) {
        emit_end(span);
    }
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t span) {
    (void)domain;
    end(span);
}

static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    begin_event(RECORD_PUSH, domain, event);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_event(const nvtxEventAttributes_t *event) {
    return domain_push(NULL, event);
}

static int push_text(const char *message) {
    begin(RECORD_PUSH, NULL, (range_label){.text = message});
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_wide(const wchar_t *message) {
    begin_wide(RECORD_PUSH, NULL, message);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int domain_pop(nvtxDomainHandle_t domain) {
    if (is_recording()) {
        emit_pop(TRACK_KIND_RANGE, name_in(domain));
    }
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void) {
    return domain_pop(NULL);
}

static void name_thread(uint32_t thread, const char *text) {
    if (is_recording()) {
        emit_thread_name(thread, warplog_intern(text));
    }
}

static void name_thread_wide(uint32_t thread, const wchar_t *text) {
    utf8_buffer buffer;
    name_thread(thread, to_utf8(text, buffer));
}

static nvtxDomainHandle_t create_domain(const char *text) {
    return handle_for(text);
}

static nvtxDomainHandle_t create_domain_wide(const wchar_t *text) {
    utf8_buffer buffer;
    return handle_for(to_utf8(text, buffer));
}

static nvtxStringHandle_t register_text(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return handle_for(text);
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *text) {
    utf8_buffer buffer;
    return register_text(domain, to_utf8(text, buffer));
}

/* The conditional makes the compiler check each function against NVTX's own type for it. */
#define HOOK(module, name, function)                                                               \
    {                                                                                              \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name,                                      \
            (NvtxFunctionPointer)(1 ? (function) : (nvtx##name##_impl_fntype)NULL)                 \
    }

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} hooks[] = {
    HOOK(CORE, MarkEx, mark_event),
    HOOK(CORE, MarkA, mark_text),
    HOOK(CORE, MarkW, mark_wide),
    HOOK(CORE, RangeStartEx, start_event),
    HOOK(CORE, RangeStartA, start_text),
    HOOK(CORE, RangeStartW, start_wide),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE, RangePushEx, push_event),
    HOOK(CORE, RangePushA, push_text),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE, NameOsThreadA, name_thread),
    HOOK(CORE, NameOsThreadW, name_thread_wide),
    HOOK(CORE2, DomainMarkEx, domain_mark),
    HOOK(CORE2, DomainRangeStartEx, domain_start),
    HOOK(CORE2, DomainRangeEnd, domain_end),
    HOOK(CORE2, DomainRangePushEx, domain_push),
    HOOK(CORE2, DomainRangePop, domain_pop),
    HOOK(CORE2, DomainRegisterStringA, register_text),
    HOOK(CORE2, DomainRegisterStringW, register_wide),
    HOOK(CORE2, DomainCreateA, create_domain),
    HOOK(CORE2, DomainCreateW, create_domain_wide),
};

__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (callbacks == NULL || callbacks->struct_size < sizeof *callbacks) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) &&
            hooks[i].id < size && table[hooks[i].id] != NULL) {
            *table[hooks[i].id] = hooks[i].function;
        }
    }
    return 1;
}
