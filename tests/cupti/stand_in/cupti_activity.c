/* Each thread fills a buffer of its own, which is withheld while it has a record of running work.
 */
#include "cupti_parts.h"

#include "base/array.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
    uint8_t *place;
    uint64_t times[2];
} running_work;

typedef struct {
    uint8_t *bytes;
    size_t size, used;
    pid_t thread; /* 0 once it is full */
    ARRAY(running_work) running;
} loan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(loan) buffers;
static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static _Atomic bool enabled[ID_LIMIT], filtered[2][ID_LIMIT];
static bool has_system_thread_ids, has_zeroed_buffers;
static _Atomic size_t drop_count;

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    enter_cupti();
    rule(request == NULL, "the thread id type is set before buffers are registered");
    has_system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize,
                                      void *value) {
    enter_cupti();
    rule(request == NULL, "attributes are set before buffers are registered");
    rule(*valueSize == 1, "these attributes are one byte");
    uint32_t version = 0;
    cuptiGetVersion(&version);
    rule(attr != CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER || version > 24,
         "threads get buffers of their own only where flushing those is thread-safe");
    has_zeroed_buffers |=
        attr == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER && *(uint8_t *)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    enter_cupti();
    rule(has_system_thread_ids, "thread ids are the system's");
    rule(has_zeroed_buffers, "the program's thread is spared the zeroing of buffers");
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    enter_cupti();
    rule(request != NULL, "buffers are registered before a kind is enabled");
    rule(kind != CUPTI_ACTIVITY_KIND_KERNEL, "kernels are not serialised");
    bool is_runtime = kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    for (int id = 0; (is_runtime || kind == CUPTI_ACTIVITY_KIND_DRIVER) && id < ID_LIMIT; id++) {
        filtered[is_runtime][id] = false;
    }
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    enter_cupti();
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

#if !defined(WITHOUT_LATER_CALLS) && CUPTI_API_VERSION >= 24
static CUptiResult filter(bool is_runtime, CUpti_CallbackId id, uint8_t enable) {
    enter_cupti();
    rule(enabled[is_runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER],
         "calls are filtered after their kind is enabled");
    filtered[is_runtime][id] = !enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, uint8_t enable) {
    return filter(true, cbid, enable);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable) {
    return filter(false, cbid, enable);
}
#endif

bool is_enabled(CUpti_ActivityKind kind) {
    return enabled[kind];
}

static CUptiResult next_record(uint8_t *buffer, size_t used, CUpti_Activity **record) {
    static __typeof__(&cuptiActivityGetNextRecord) _Atomic real;
    real = real ? real : REAL(cuptiActivityGetNextRecord);
    return real(buffer, used, record);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    machine.early_reads += *callback_depth() == 0;
    return next_record(buffer, validBufferSizeBytes, record);
}

/* The real library's own size for that kind: how far it steps to the next record. */
static size_t record_size(CUpti_ActivityKind kind) {
    static _Atomic size_t sizes[ID_LIMIT];
    if (sizes[kind] == 0) {
        _Alignas(8) CUpti_ActivityKind probe[512];
        CUpti_Activity *record = NULL;
        for (size_t i = 0; i < COUNT_OF(probe); i++) {
            probe[i] = kind;
        }
        for (int step = 0; step < 2; step++) {
            rule(next_record((uint8_t *)probe, sizeof probe, &record) == 0,
                 "the real CUPTI knows this kind");
        }
        sizes[kind] = (size_t)((uint8_t *)record - (uint8_t *)probe);
    }
    return sizes[kind];
}

static loan borrow(void) {
    loan lent = {.thread = gettid()};
    size_t record_limit = 0;
    ++*callback_depth();
    request(&lent.bytes, &lent.size, &record_limit);
    --*callback_depth();
    rule(lent.bytes != NULL, "a buffer is never refused");
    rule((uintptr_t)lent.bytes % 8 == 0, "a buffer is aligned to 8 bytes");
    rule(lent.size >= 1000000 && lent.size <= 10 << 20, "a buffer is 1 to 10 MB");
    rule(lent.bytes[0] == 0 && memcmp(lent.bytes, lent.bytes + 1, lent.size - 1) == 0,
         "a buffer is zeroed, as promised");
    machine.buffers_held++;
    return lent;
}

/* Newest first, since no order is promised. */
static void deliver(bool (*is_due)(const loan *)) {
    ARRAY(loan) due = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = buffers.count; i-- > 0;) {
        if (is_due(&buffers.items[i]) && array_push(&due, buffers.items[i])) {
            buffers.items[i] = buffers.items[--buffers.count];
        }
    }
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < due.count; i++) {
        ++*callback_depth();
        complete(NULL, 0, due.items[i].bytes, due.items[i].size, due.items[i].used);
        --*callback_depth();
        array_free(&due.items[i].running);
        machine.buffers_held--;
    }
    array_free(&due);
}

static bool is_any(const loan *held) {
    return held != NULL;
}

static bool is_finished(const loan *held) {
    return held->running.count == 0;
}

static bool is_full_and_finished(const loan *held) {
    return held->thread == 0 && is_finished(held);
}

static bool is_wanted(const CUpti_ActivityAPI *record) {
    bool is_runtime = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    bool is_call = is_runtime || record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    return enabled[record->kind] && !(is_call && filtered[is_runtime][record->cbid]);
}

void add_record(const void *record, size_t size, const void *times) {
    if (!is_wanted(record)) {
        return;
    }
    size_t room = record_size(((const CUpti_Activity *)record)->kind);
    pid_t thread = gettid();
    loan *own = NULL;
    bool has_filled = false;
    pthread_mutex_lock(&lock);
    for (loan *held = buffers.items; held != NULL && held < buffers.items + buffers.count; held++) {
        if (held->thread == thread && held->used + room > held->size) {
            held->thread = 0;
            has_filled = true;
        }
        own = held->thread == thread ? held : own;
    }
    if (own == NULL) {
        rule(array_push(&buffers, borrow()), "there is memory");
        own = &buffers.items[buffers.count - 1];
    }
    uint8_t *place = memcpy(own->bytes + own->used, record, size < room ? size : room);
    own->used += room;
    if (times != NULL) {
        running_work work = {place + ((const uint8_t *)times - (const uint8_t *)record), {0}};
        memcpy(work.times, work.place, sizeof work.times);
        memset(work.place, 0, sizeof work.times);
        rule(array_push(&own->running, work), "there is memory");
    }
    pthread_mutex_unlock(&lock);
    if (has_filled) {
        deliver(is_full_and_finished);
    }
}

void finish_work(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < buffers.count; i++) {
        for (loan *held = &buffers.items[i]; held->running.count > 0;) {
            const running_work *work = &held->running.items[--held->running.count];
            memcpy(work->place, work->times, sizeof work->times);
        }
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    enter_cupti();
    rule(*callback_depth() == 0, "no flush is made in a callback");
    rule(!enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] || !enabled[CUPTI_ACTIVITY_KIND_DRIVER] ||
             (enabled[CUPTI_ACTIVITY_KIND_MEMCPY] && enabled[CUPTI_ACTIVITY_KIND_MEMSET]),
         "copies and memsets are traced along with kernels");
    rule(flag == 0 || !machine.has_met_fatal_error, "a finalised CUPTI is left alone");
    deliver(flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? is_any : is_finished);
    machine.forced_flushes += flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    machine.flushes++;
    return CUPTI_SUCCESS;
}

void drop_records(size_t count) {
    drop_count += count;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
    (void)context, (void)streamId;
    enter_cupti();
    *dropped = atomic_exchange(&drop_count, 0);
    return CUPTI_SUCCESS;
}

static void rival_requests(uint8_t **bytes, size_t *size, size_t *record_limit) {
    *size = 1 << 20;
    *bytes = calloc(1, *size);
    *record_limit = 0;
}

static void rival_completes(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                            size_t used) {
    (void)context, (void)stream, (void)size, (void)used;
    free(bytes);
}

void take_buffers_over(void) {
    request = rival_requests;
    complete = rival_completes;
}
