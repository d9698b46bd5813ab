#include "device.h"

#include "base/array.h"
#include "base/clock.h"

#include <cudaTypedefs.h>
#include <string.h>

static CUcontext current_context(void) {
    return this_thread.contexts[this_thread.depth];
}

static void check_event(CUevent event) {
    rule(event->context_id == event->context->id, "an event is not used after its device's reset");
}

static CUresult context_device(CUdevice *device) {
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

static CUresult context_id(CUcontext context, unsigned long long *id) {
    LOCKED;
    if (context->id == 0) {
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    *id = context->id;
    return CUDA_SUCCESS;
}

static CUresult context_push(CUcontext context) {
    rule(this_thread.depth < 3, "pushed contexts are popped");
    this_thread.contexts[++this_thread.depth] = context;
    return CUDA_SUCCESS;
}

static CUresult context_pop(CUcontext *context) {
    rule(this_thread.depth > 0, "only a pushed context is popped");
    *context = this_thread.contexts[this_thread.depth--];
    return CUDA_SUCCESS;
}

static CUresult event_create(CUevent *event, unsigned flags) {
    LOCKED;
    rule(!(flags & CU_EVENT_DISABLE_TIMING), "a timed event has timing enabled");
    if (stand_in.refuse_events) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *event = new_object(sizeof **event);
    (*event)->context = current_context();
    (*event)->context_id = current_context()->id;
    stand_in.events++;
    return CUDA_SUCCESS;
}

static CUresult event_record(CUevent event, CUstream handle) {
    LOCKED;
    CUstream stream = find_stream(handle);
    check_event(event);
    rule(stream->context == event->context, "an event is recorded in its own context");
    rule(stream->capture == NULL, "an event that is to be timed is not recorded in a capture");
    int64_t now = monotonic_ns() + (stream->from_driver ? stand_in.anchor_delay_ns : 0);
    /* Straight after a launch it marks that launch's end, however slow this host is. */
    if (!stream->after_launch && stream->busy_until_ns < now) {
        stream->busy_until_ns = now;
    }
    stream->after_launch = false;
    stand_in.anchors += stream->from_driver;
    event->stream = stream;
    event->time_ns = stream->busy_until_ns;
    event->behind_hold = stream->held;
    return CUDA_SUCCESS;
}

static CUresult event_status(CUevent event) {
    check_event(event);
    forbid_during_capture();
    if (event->context->faulted) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    bool is_held = event->stream != NULL && event->behind_hold && event->stream->held;
    bool waiting = is_held || event->time_ns > monotonic_ns();
    return waiting ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult event_query(CUevent event) {
    LOCKED;
    stand_in.queries++;
    return event_status(event);
}

static CUresult event_elapsed(float *milliseconds, CUevent start, CUevent end) {
    LOCKED;
    rule(start->stream != NULL && end->stream != NULL, "both events have been recorded");
    rule(start->context == end->context, "both events are of one context");
    rule(event_status(start) == CUDA_SUCCESS && event_status(end) == CUDA_SUCCESS,
         "both events have completed");
    *milliseconds = (float)((double)(end->time_ns - start->time_ns) / 1e6);
    return CUDA_SUCCESS;
}

static CUresult stream_create(CUstream *stream, unsigned flags) {
    LOCKED;
    rule(flags == CU_STREAM_NON_BLOCKING, "a tool's stream stays clear of the legacy stream");
    *stream = new_stream();
    (*stream)->from_driver = true;
    return CUDA_SUCCESS;
}

static CUresult stream_context(CUstream handle, CUcontext *context) {
    LOCKED;
    *context = find_stream(handle)->context;
    return CUDA_SUCCESS;
}

static CUresult stream_id(CUstream handle, unsigned long long *id) {
    LOCKED;
    *id = find_stream(handle)->id;
    return CUDA_SUCCESS;
}

static CUresult stream_is_capturing(CUstream handle, CUstreamCaptureStatus *status) {
    LOCKED;
    CUstream stream = find_stream(handle);
    if (stream == NULL) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    *status = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

static CUresult exchange_capture_mode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode previous = this_thread.mode;
    this_thread.mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* The compound literal holds each function to NVIDIA's type for it. */
#define ENTRY(name, version, function)                                                             \
    {                                                                                              \
#name, (void (*)(void))(PFN_##name##_v##version) {                                         \
            function                                                                               \
        }                                                                                          \
    }

static CUresult get_address(const char *name, void **address, int version, cuuint64_t flags,
                            CUdriverProcAddressQueryResult *status) {
    rule(version >= 12000 && version < 12050, "the version matches the signatures in use");
    rule(flags == CU_GET_PROC_ADDRESS_LEGACY_STREAM,
         "shared entry points don't depend on one file's flags");
    *address = find_driver_call(name);
    if (status != NULL) {
        *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    }
    return CUDA_SUCCESS;
}

void *find_driver_call(const char *name) {
    const struct {
        const char *name;
        void (*function)(void);
    } entries[] = {
        ENTRY(cuCtxGetDevice, 2000, context_device),
        ENTRY(cuCtxGetId, 12000, context_id),
        ENTRY(cuCtxPopCurrent, 4000, context_pop),
        ENTRY(cuCtxPushCurrent, 4000, context_push),
        ENTRY(cuEventCreate, 2000, event_create),
        ENTRY(cuEventElapsedTime, 2000, event_elapsed),
        ENTRY(cuEventQuery, 2000, event_query),
        ENTRY(cuEventRecord, 2000, event_record),
        ENTRY(cuGetProcAddress, 12000, get_address),
        ENTRY(cuStreamCreate, 2000, stream_create),
        ENTRY(cuStreamGetCtx, 9020, stream_context),
        ENTRY(cuStreamGetId, 12000, stream_id),
        ENTRY(cuStreamIsCapturing, 10000, stream_is_capturing),
        ENTRY(cuThreadExchangeStreamCaptureMode, 10010, exchange_capture_mode),
    };
    void *address = NULL;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (strcmp(entries[i].name, name) == 0) {
            memcpy(&address, &entries[i].function, sizeof address);
        }
    }
    return address;
}
