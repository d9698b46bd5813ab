/* What CUPTI tells on the program's own threads. No kernel launch has a callback, and nothing here
 * may flush or call CUDA. */
#include "recorder/cuda/capture.h"

#include "base/array.h"
#include "recorder/library/capture_range.h"

#include <errno.h>

static void set_profiler(bool on) {
    /* The runtime's call and the driver's inside it both come here. */
    static _Atomic bool is_on;
    if (strcmp(capture.settings.range, PROFILER_API_RANGE) == 0 &&
        atomic_exchange(&is_on, on) != on) {
        capture_range_cross(on);
    }
}

static void on_call_entry(call_role role, const CUpti_CallbackData *call) {
    *call->correlationData = (uint64_t)warplog_now();
    if (role == CALL_NOTED || role == CALL_MAPPING) {
        call_take_note(call->correlationId, role == CALL_MAPPING);
    } else if (role == CALL_GRAPH_LAUNCH) {
        this_thread.graph_correlation =
            warplog_traces_cuda() ? full_correlation(call->correlationId) : 0;
    }
}

static void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const CUpti_CallbackData *call) {
    call_role role = call_role_of(domain, id);
    if (call->callbackSite == CUPTI_API_ENTER) {
        on_call_entry(role, call);
    } else if (role == CALL_PROFILER_START || role == CALL_PROFILER_STOP) {
        set_profiler(role == CALL_PROFILER_START);
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        memory_after_call(id, call);
    } else {
        /* Not for the driver's calls, which have no record when the runtime makes them. */
        flusher_expect_record((int64_t)*call->correlationData);
    }
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        devices_add_context(resource->context);
    }
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED || id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
        capture.is_driver_ready = true;
        wake_helpers();
    } else if (resource->resourceDescriptor != NULL) {
        graph_node_changed(id, resource->resourceDescriptor);
    }
}

/* CUPTI finalises itself now, which frees its sessions and the names in its records. */
static void on_fatal_error(const CUpti_StateData *state) {
    const char *message = state->notification.message;
    failure_set(&capture.no_cupti, 0, "CUPTI stopped: %s", message ? message : "a fatal error");
    capture.has_cupti = false;
    atomic_store(&recording.traces_cuda, false);
    report_problem(PROBLEM_NO_GPU_TRACE, capture.no_cupti.message, 1);
}

void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void *data) {
    (void)unused;
    if (capture.is_forked_child) {
        return;
    }
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        on_resource(id, data);
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
        on_fatal_error(data);
    } else {
        on_call(domain, id, data);
    }
    errno = saved_errno;
}

static CUptiResult enable(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return cupti.EnableCallback(1, cupti.subscriber, domain, id);
}

bool callbacks_enable(failure *error) {
    static const CUpti_CallbackId resources[] = {
        CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING};
    size_t count = capture.settings.traces_whole_graphs ? 2 : COUNT_OF(resources);
    for (size_t i = 0; i < count; i++) {
        if (!cupti_check(enable(CUPTI_CB_DOMAIN_RESOURCE, resources[i]), "call back", error)) {
            return false;
        }
    }
    enable(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    for (CUpti_CallbackId id = 0; id < CALL_ID_LIMIT; id++) {
        if (call_role_of(CUPTI_CB_DOMAIN_DRIVER_API, id) >= CALL_NOTED) {
            enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
        if (call_role_of(CUPTI_CB_DOMAIN_RUNTIME_API, id) >= CALL_NOTED) {
            enable(CUPTI_CB_DOMAIN_RUNTIME_API, id);
        }
    }
    return true;
}
