/* What the stand-in's runtime and driver halves share. */
#ifndef WARPLOG_TESTS_CUDA_DEVICE_H
#define WARPLOG_TESTS_CUDA_DEVICE_H

#include "rule.h"
#include "stand_in.h"

#include <cuda.h>
#include <pthread.h>

struct CUstream_st {
    CUcontext context;
    unsigned long long id;
    int64_t busy_until_ns;
    bool held, after_launch, from_driver;
    cudaGraph_t capture;
};

struct CUctx_st {
    int device;
    unsigned long long id; /* 0 until first used, and after a reset */
    bool faulted;
    struct CUstream_st legacy_stream;
};

struct CUevent_st {
    CUcontext context;
    unsigned long long context_id;
    CUstream stream; /* NULL until recorded */
    int64_t time_ns;
    bool behind_hold;
};

typedef struct {
    CUcontext contexts[4];
    int depth; /* contexts[depth] is current */
    CUstreamCaptureMode mode;
    cudaError_t last_error;
    struct CUstream_st own_stream;
} thread_state;

extern _Thread_local thread_state this_thread;
extern int open_captures;

/* Holds the stand-in's one lock until the end of the function. */
#define LOCKED __attribute__((cleanup(stand_in_unlock), unused)) int locked = stand_in_lock()
int stand_in_lock(void);
void stand_in_unlock(int *unused);

/* Zeroed memory that stays reachable, as a context's resources do. */
void *new_object(size_t bytes);
CUstream new_stream(void);
/* Resolves the default streams; NULL where that needs a context and there is none. */
CUstream find_stream(CUstream handle);
void forbid_during_capture(void);
void *find_driver_call(const char *name);

#endif
