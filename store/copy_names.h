/* What every source calls copies. Only a header, since the recording library has no store. */
#ifndef WARPLOG_STORE_COPY_NAMES_H
#define WARPLOG_STORE_COPY_NAMES_H

#include <stdint.h>

/* Numbered as in CUPTI, which Nsight Systems extends with unified memory. */
typedef enum {
    COPY_UNKNOWN,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_HOST_TO_ARRAY,
    COPY_ARRAY_TO_HOST,
    COPY_ARRAY_TO_ARRAY,
    COPY_ARRAY_TO_DEVICE,
    COPY_DEVICE_TO_ARRAY,
    COPY_DEVICE_TO_DEVICE,
    COPY_HOST_TO_HOST,
    COPY_PEER_TO_PEER,
    COPY_UNIFIED_HOST_TO_DEVICE,
    COPY_UNIFIED_DEVICE_TO_HOST,
    COPY_UNIFIED_DEVICE_TO_DEVICE,
    COPY_KIND_COUNT
} copy_kind;

#define MEMSET_NAME "[CUDA memset]"

/* The names that `nsys stats` uses. A number outside copy_kind is COPY_UNKNOWN. */
static inline const char *copy_name(int64_t kind) {
    static const char *const names[COPY_KIND_COUNT] = {
        [COPY_UNKNOWN] = "[CUDA memcpy Unknown]",
        [COPY_HOST_TO_DEVICE] = "[CUDA memcpy Host-to-Device]",
        [COPY_DEVICE_TO_HOST] = "[CUDA memcpy Device-to-Host]",
        [COPY_HOST_TO_ARRAY] = "[CUDA memcpy Host-to-Array]",
        [COPY_ARRAY_TO_HOST] = "[CUDA memcpy Array-to-Host]",
        [COPY_ARRAY_TO_ARRAY] = "[CUDA memcpy Array-to-Array]",
        [COPY_ARRAY_TO_DEVICE] = "[CUDA memcpy Array-to-Device]",
        [COPY_DEVICE_TO_ARRAY] = "[CUDA memcpy Device-to-Array]",
        [COPY_DEVICE_TO_DEVICE] = "[CUDA memcpy Device-to-Device]",
        [COPY_HOST_TO_HOST] = "[CUDA memcpy Host-to-Host]",
        [COPY_PEER_TO_PEER] = "[CUDA memcpy Peer-to-Peer]",
        [COPY_UNIFIED_HOST_TO_DEVICE] = "[CUDA memcpy Unified Host-to-Device]",
        [COPY_UNIFIED_DEVICE_TO_HOST] = "[CUDA memcpy Unified Device-to-Host]",
        [COPY_UNIFIED_DEVICE_TO_DEVICE] = "[CUDA memcpy Unified Device-to-Device]",
    };
    return names[kind >= 0 && kind < COPY_KIND_COUNT ? kind : COPY_UNKNOWN];
}

#endif
