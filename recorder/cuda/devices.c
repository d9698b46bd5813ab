#include "recorder/cuda/capture.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static gpu_identity gpus[CAPTURE_DEVICE_LIMIT];
static _Atomic bool is_described[CAPTURE_DEVICE_LIMIT], has_context[CAPTURE_DEVICE_LIMIT];
static map context_devices;

static void describe(int ordinal) {
    gpu_identity *gpu = &gpus[ordinal];
    if (!driver_identify(ordinal, gpu)) {
        return;
    }
    uint64_t key = XXH3_64bits(gpu->uuid, strlen(gpu->uuid)) | 1;
    set_trace_device(ordinal, capture_number_device(capture.shared, ordinal, key));
    device_row row = {.device = trace_device(ordinal),
                      .ordinal = ordinal,
                      .name = warplog_intern(gpu->name),
                      .uuid = warplog_intern(gpu->uuid),
                      .memory_bytes = (int64_t)gpu->memory_bytes};
    emit_gpu_row(TABLE_DEVICE_ROWS, &row, sizeof row, ordinal, CELL_NULL, CELL_NULL);
    is_described[ordinal] = true;
}

bool devices_describe(void) {
    int count = 0;
    if (driver.DeviceGetCount(&count) != CUDA_SUCCESS) {
        return false;
    }
    for (int ordinal = 0; ordinal < count && ordinal < CAPTURE_DEVICE_LIMIT; ordinal++) {
        describe(ordinal);
    }
    return true;
}

void devices_relax_capture_mode(void) {
    driver.ThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
}

const gpu_identity *device_in_use(int ordinal) {
    if (!is_described[ordinal]) {
        return NULL;
    }
    unsigned flags = 0;
    int is_active = 0;
    if (!capture.has_cupti && !has_context[ordinal] &&
        driver.DevicePrimaryCtxGetState(gpus[ordinal].handle, &flags, &is_active) == CUDA_SUCCESS) {
        has_context[ordinal] = is_active != 0;
    }
    return has_context[ordinal] ? &gpus[ordinal] : NULL;
}

void devices_add_context(CUcontext context) {
    uint32_t id = 0;
    uint32_t ordinal = 0;
    if (cupti.GetContextId(context, &id) != CUPTI_SUCCESS ||
        cupti.GetDeviceId(context, &ordinal) != CUPTI_SUCCESS || ordinal >= CAPTURE_DEVICE_LIMIT) {
        return;
    }
    has_context[ordinal] = true;
    pthread_mutex_lock(&capture.lock);
    remember(&context_devices, id, ordinal);
    pthread_mutex_unlock(&capture.lock);
}

int device_of_context(uint32_t context) {
    const int64_t *device = map_find(&context_devices, context);
    return device ? (int)*device : WARPLOG_HOST;
}
