#include "recorder/nvidia/libraries.h"

#include "base/array.h"
#include "base/path.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define OVERRIDE_VARIABLE "WARPLOG_CUPTI"

driver_library driver;
nvml_library nvml;
cupti_library cupti;

static bool find_symbol(void *library, const char *name, void *field, failure *error) {
    void *address = dlsym(library, name);
    memcpy(field, &address, sizeof address);
    return address != NULL || fail(error, "%s; it is too old", dlerror());
}

#define FIND_IN_DRIVER(prefix, name) find_symbol(library, #prefix #name, &driver.name, error) &&
#define FIND(prefix, name) find_symbol(library, #prefix #name, &(prefix).name, error) &&

bool driver_load(failure *error) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    return library ? DRIVER_CALLS(FIND_IN_DRIVER) true : fail(error, "%s", dlerror());
}

bool driver_identify(int ordinal, gpu_identity *gpu) {
    CUuuid uuid;
    if (driver.DeviceGet(&gpu->handle, ordinal) != CUDA_SUCCESS ||
        driver.DeviceGetName(gpu->name, sizeof gpu->name, gpu->handle) != CUDA_SUCCESS ||
        driver.DeviceGetUuid_v2(&uuid, gpu->handle) != CUDA_SUCCESS ||
        driver.DeviceTotalMem_v2(&gpu->memory_bytes, gpu->handle) != CUDA_SUCCESS) {
        return false;
    }
    char *end = stpcpy(gpu->uuid, strstr(gpu->name, " MIG ") ? "MIG" : "GPU");
    for (int i = 0; i < (int)sizeof uuid.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        end += sprintf(end, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    return true;
}

bool nvml_check(nvml_status status, const char *action, failure *error) {
    return status == 0 || fail(error, "NVML could not %s (%s)", action, nvml.ErrorString(status));
}

bool nvml_load(failure *error) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    return library ? NVML_CALLS(FIND) nvml_check(nvml.Init_v2(), "start", error)
                   : fail(error, "%s", dlerror());
}

bool cupti_check(CUptiResult result, const char *action, failure *error) {
    if (result == CUPTI_SUCCESS) {
        return true;
    }
    const char *name = "an unknown error";
    cupti.GetResultString(result, &name);
    return fail(error, "CUPTI could not %s (%s)", action, name);
}

static bool find_optional_calls(void *library) {
    failure *error = &(failure){0};
    (void)(FIND(cupti, ActivityEnableRuntimeApi) FIND(cupti, ActivityEnableDriverApi)
               FIND(cupti, ActivityEnableAllSyncRecords) true);
    return COUNTER_CALLS(FIND) true;
}

typedef struct {
    CUpti_CallbackFunc callback;
    failure *error;
    bool is_subscribed;
} search;

/* Returns whether the search is over. */
static bool try_cupti(search *state, const char *name, int flags) {
    failure *error = state->error;
    void *library = dlopen(name, RTLD_LAZY | flags);
    struct link_map *loaded = NULL;
    cupti = (cupti_library){0};
    if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0 ||
        !(TRACING_CALLS(FIND) cupti_check(cupti.GetVersion(&cupti.version), "start", error))) {
        return false;
    }
    if (cupti.version < CUPTI_12_4) {
        return fail(error, "%s is older than CUDA 12.4", loaded->l_name);
    }
    cupti.path = loaded->l_name;
    cupti.has_counters = find_optional_calls(library);
    CUptiResult result = cupti.Subscribe(&cupti.subscriber, state->callback, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        failure_set(error, 0, "another tool holds CUPTI, so no GPU work was recorded");
        error->code = EBUSY;
        return true;
    }
    state->is_subscribed = cupti_check(result, "attach to this driver", error);
    return state->is_subscribed;
}

/* `folder` is empty, or ends with a slash. */
static bool try_folder(search *state, const char *folder, int flags) {
    char path[PATH_MAX];
    for (int major = 13; major >= 12; major--) {
        if (path_format(path, &(failure){0}, "%slibcupti.so.%d", folder, major) &&
            try_cupti(state, path, flags)) {
            return true;
        }
    }
    return false;
}

static void try_toolkits(search *state) {
    static const char *const insides[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    const char *toolkits[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                              "/usr/local/cuda"};
    char folder[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(toolkits); i++) {
        for (size_t j = 0; toolkits[i] != NULL && j < COUNT_OF(insides); j++) {
            if (path_format(folder, &(failure){0}, "%s/%s/", toolkits[i], insides[j]) &&
                try_folder(state, folder, 0)) {
                return;
            }
        }
    }
}

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)unused, (void)domain, (void)id, (void)data;
}

bool cupti_load(CUpti_CallbackFunc callback, failure *error) {
    search state = {callback ? callback : ignore, error, false};
    const char *override = secure_getenv(OVERRIDE_VARIABLE);
    *error = (failure){0};
    /* The program's own copy comes first, since two in one process would fight over the driver. */
    if (try_folder(&state, "", RTLD_NOLOAD)) {
        return state.is_subscribed;
    }
    if (override != NULL && *override != '\0') {
        failure_set(error, 0, "cannot load " OVERRIDE_VARIABLE "=%s", override);
        try_cupti(&state, override, 0);
        return state.is_subscribed;
    }
    if (error->message[0] == '\0') {
        failure_set(error, 0, "found no libcupti.so.13 or .12; set " OVERRIDE_VARIABLE " to one");
    }
    if (!try_folder(&state, "", 0)) {
        try_toolkits(&state);
    }
    return state.is_subscribed;
}
