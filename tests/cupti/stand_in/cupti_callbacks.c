#include "cupti_parts.h"

#include <dlfcn.h>
#include <unistd.h>

static CUpti_CallbackFunc subscriber_callback;
static _Atomic bool wanted[CUPTI_CB_DOMAIN_SIZE][ID_LIMIT];
static bool was_refused;
static pid_t owner;

void (*real_function(const char *name))(void) {
    static void *_Atomic library;
    if (library == NULL) {
        const char *other = getenv("STAND_IN_REAL_CUPTI");
        library = dlopen(other ? other : REAL_CUPTI, RTLD_LAZY);
    }
    void *address = library ? dlsym(library, name) : NULL;
    rule(address != NULL, "a function is used only where this CUPTI has it");
    void (*function)(void) = NULL;
    memcpy(&function, &address, sizeof address);
    return function;
}

void enter_cupti(void) {
    rule(!was_refused, "CUPTI is left alone while another tool holds it");
    rule(owner != 0, "subscribing comes first");
    rule(owner == getpid(), "a forked child makes no CUPTI call");
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (wanted[domain][id]) {
        ++*callback_depth();
        subscriber_callback(NULL, domain, id, data);
        --*callback_depth();
    }
}

static const char *call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char *name = NULL;
    return REAL(cuptiGetCallbackName)(domain, id, &name) == CUPTI_SUCCESS ? name : NULL;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    static const cupti_inlet inlet = {call_back,    is_enabled,        add_record, finish_work,
                                      drop_records, take_buffers_over, call_name};
    (void)userdata;
    rule(owner == 0 && !was_refused, "a tool subscribes once");
    was_refused = has_fault("rival_subscriber");
    if (was_refused) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    owner = getpid();
    subscriber_callback = callback;
    *subscriber = (CUpti_SubscriberHandle)&owner;
    machine.cupti = &inlet;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
    enter_cupti();
    rule(subscriber == (CUpti_SubscriberHandle)&owner, "the subscriber is the one given");
    wanted[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
#ifdef WITHOUT_LATER_CALLS
    *version = 22;
    return CUPTI_SUCCESS;
#else
    return REAL(cuptiGetVersion)(version);
#endif
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    return REAL(cuptiGetResultString)(result, str);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    return REAL(cuptiGetCallbackName)(domain, cbid, name);
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    enter_cupti();
    *timestamp = gpu_clock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *contextId) {
    enter_cupti();
    *contextId = context->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId) {
    enter_cupti();
    *deviceId = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId) {
    enter_cupti();
    *nodeId = node->id;
    return CUPTI_SUCCESS;
}
