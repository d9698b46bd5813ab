/* What a CUDA program would do to CUPTI: the callbacks and records of its calls, built from
 * NVIDIA's structs. With no tool attached it all comes to nothing. */
#ifndef WARPLOG_TESTS_CUPTI_PROGRAM_H
#define WARPLOG_TESTS_CUPTI_PROGRAM_H

#include "base/clock.h"
#include "stand_in/machine.h"

typedef struct {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
} cuda_function;

#define RUNTIME(name)                                                                              \
    ((cuda_function){CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name})
#define DRIVER(name) ((cuda_function){CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name})

enum {
    STREAM = 7
};

extern _Atomic uint32_t last_correlation;

/* Initialises CUDA, and makes a context on each of the first devices. Its id is the device plus 1.
 */
void start_cuda(int devices);
/* The callbacks of a call, alone. */
void call_back_around(cuda_function function, uint32_t correlation, const void *arguments,
                      CUresult result);
/* A whole call. Returns its correlation. */
uint32_t call_with(cuda_function function, const void *arguments, CUresult result);
uint32_t call(cuda_function function);

void add_record(const void *record, size_t size, const void *unfinished_times);
#define ADD(type, ...) add_record(&(type){__VA_ARGS__}, sizeof(type), NULL)

/* Starts now, on STREAM of device 0. */
CUpti_ActivityKernel9 kernel_record(const char *name, uint32_t correlation, uint64_t duration_ns);
void launch(const char *name, uint64_t duration_ns);
/* It runs until machine.cupti->finish_work, if ever. */
void launch_unfinished(const char *name, uint64_t duration_ns);
void allocate(uint64_t address, uint64_t bytes);

#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t deadline = monotonic_ns() + 60 * SECOND; !(condition); sleep_ns(MILLISECOND))     \
    rule(monotonic_ns() < deadline, "it comes true that " #condition)

/* Returns once a flush has begun and ended. */
void wait_for_flush(void);

/* The scenarios that have a file of their own. */
void graphs(void);
void memory(void);

#endif
