/* CUDA's functions go by their names, which come from the CUPTI that is loaded, so those newer than
 * this build are handled too. */
#include "recorder/cuda/capture.h"

#include "base/array.h"

#include <fnmatch.h>
#include <unistd.h>

enum {
    NOTE_LIMIT = 1 << 16
};

static const struct {
    call_role role;
    const char *pattern;
} roles[] = {
    {CALL_IGNORED, "cudaGetDevice_v*"},
    {CALL_IGNORED, "cuda*LastError_v*"},
    {CALL_IGNORED, "*CallConfiguration*"},
    {CALL_IGNORED, "cuGetProcAddress*"},
    {CALL_IGNORED, "cuKernelGetName"},
    {CALL_IGNORED, "cuFuncGetName"},
    {CALL_IGNORED, "cuCtxGet*"},
    {CALL_IGNORED, "cuCtxP*Current*"},
    {CALL_IGNORED, "cuDevicePrimaryCtxGetState"},
    {CALL_IGNORED, "cuStreamGet*"},
    {CALL_IGNORED, "*GetAttribute*"},
    {CALL_IGNORED, "*StreamIsCapturing*"},
    {CALL_IGNORED, "*StreamGetCaptureInfo*"},
    {CALL_IGNORED, "*ExchangeStreamCaptureMode*"},
    {CALL_IGNORED, "*EventQuery*"},
    {CALL_IGNORED, "*StreamQuery*"},
    {CALL_MAPPING, "cuMemCreate"},
    {CALL_MAPPING, "cuMemMap"},
    {CALL_MAPPING, "cuMemUnmap"},
    {CALL_MAPPING, "cuMemRelease"},
    {CALL_NOTED, "*Synchronize*"},
    {CALL_NOTED, "cudaMalloc*"},
    {CALL_NOTED, "cudaFree*"},
    {CALL_NOTED, "cuMemAlloc*"},
    {CALL_NOTED, "cuMemFree*"},
    {CALL_NOTED, "*HostAlloc*"},
    {CALL_GRAPH_LAUNCH, "cudaGraphLaunch_*"},
    {CALL_PROFILER_START, "*ProfilerStart*"},
    {CALL_PROFILER_STOP, "*ProfilerStop*"},
};

typedef struct {
    const char *text;
    call_role role;
    _Atomic warplog_name name; /* made at its first call */
} function;

static function functions[2][CALL_ID_LIMIT];

static function *find_function(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return &functions[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id < CALL_ID_LIMIT ? id : 0];
}

static void learn_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char *text = NULL;
    if (cupti.GetCallbackName(domain, id, &text) != CUPTI_SUCCESS || text == NULL) {
        return;
    }
    function *entry = find_function(domain, id);
    entry->text = text;
    for (size_t i = 0; i < COUNT_OF(roles) && entry->role == CALL_TIMED; i++) {
        entry->role = fnmatch(roles[i].pattern, text, 0) == 0 ? roles[i].role : CALL_TIMED;
    }
}

void calls_learn_names(void) {
    for (CUpti_CallbackId id = 1; id < CALL_ID_LIMIT; id++) {
        learn_name(CUPTI_CB_DOMAIN_DRIVER_API, id);
        learn_name(CUPTI_CB_DOMAIN_RUNTIME_API, id);
    }
}

call_role call_role_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return find_function(domain, id)->role;
}

warplog_name call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    function *entry = find_function(domain, id);
    if (entry->name == 0) {
        entry->name = intern_as(entry->text ? entry->text : "(unknown call)", NAME_CALL);
    }
    return entry->name;
}

/* Records are never half the range out of order, so the nearest reading is the right one. */
int64_t full_correlation(uint32_t correlation) {
    static _Atomic int64_t highest;
    if (correlation == CUPTI_CORRELATION_ID_UNKNOWN) {
        return CELL_NULL;
    }
    int64_t known = atomic_load_explicit(&highest, memory_order_relaxed);
    int64_t full = known ? known + (int32_t)(correlation - (uint32_t)known) : correlation;
    if (full > known) {
        atomic_store_explicit(&highest, full, memory_order_relaxed);
    }
    return full;
}

/* By correlation, which fills the high half. The low half is whether the call maps memory and then
 * its thread, or the name of its stack. */
static _Atomic uint64_t notes[NOTE_LIMIT], stacks[NOTE_LIMIT];
#define MAPPING_BIT (UINT32_C(1) << 31)

static void write_note(_Atomic uint64_t *table, uint32_t correlation, uint32_t value) {
    atomic_store(&table[correlation % NOTE_LIMIT], (uint64_t)correlation << 32 | value);
}

void call_take_note(uint32_t correlation, bool is_mapping) {
    write_note(notes, correlation, (is_mapping ? MAPPING_BIT : 0) | (uint32_t)gettid());
}

void call_note_stack(uint32_t correlation, warplog_name stack) {
    write_note(stacks, correlation, stack);
}

call_note call_find_note(uint32_t correlation) {
    uint64_t note = atomic_load(&notes[correlation % NOTE_LIMIT]);
    uint64_t stack = atomic_load(&stacks[correlation % NOTE_LIMIT]);
    int32_t lead = (int32_t)((uint32_t)(note >> 32) - correlation);
    bool is_found = note != 0 && lead == 0;
    return (call_note){.thread = is_found ? (int64_t)((uint32_t)note & ~MAPPING_BIT) : CELL_NULL,
                       .stack = stack >> 32 == correlation ? (warplog_name)stack : 0,
                       .is_mapping = is_found && (note & MAPPING_BIT),
                       .is_forgotten = note != 0 && lead > 0};
}
