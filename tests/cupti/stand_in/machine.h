/* Stand-ins for the CUDA driver, CUPTI and NVML, built as libraries of the real names and found
 * through LD_LIBRARY_PATH. The real CUPTI parses the buffers, names the calls and configures the
 * metrics. A call that breaks a documented rule ends the program, naming the rule.
 *
 *     STAND_IN_FAULTS       words for what is wrong with the machine; see has_fault's callers
 *     STAND_IN_CHIP         GH100 unless set
 *     STAND_IN_REAL_CUPTI   another version of the real library
 *     CUDA_VISIBLE_DEVICES  "1" hides the first of the two GPUs
 */
#ifndef WARPLOG_TESTS_CUPTI_MACHINE_H
#define WARPLOG_TESTS_CUPTI_MACHINE_H

#include "tests/cuda/stand_in/rule.h"

#include <cupti.h>
#include <stdatomic.h>
#include <string.h>

/* The handles that callbacks pass. */
struct CUctx_st {
    uint32_t id, device;
};

struct CUgraphNode_st {
    uint64_t id;
};

/* How a program's work reaches CUPTI. */
typedef struct {
    void (*call_back)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    bool (*is_enabled)(CUpti_ActivityKind kind);
    /* Unless `times` is NULL the work is still running, and the record's two times, which lie
     * there, stay 0 until finish_work. */
    void (*add_record)(const void *record, size_t size, const void *times);
    void (*finish_work)(void);
    void (*drop_records)(size_t count);
    /* As another tool in the process would. */
    void (*take_buffers_over)(void);
    const char *(*call_name)(CUpti_CallbackDomain domain, CUpti_CallbackId id);
} cupti_inlet;

/* It lives in the driver, which the others link. */
typedef struct {
    const cupti_inlet *_Atomic cupti; /* NULL until a tool has subscribed */
    _Atomic int64_t clock_step_ns;
    _Atomic bool has_context[2];
    _Atomic bool has_met_fatal_error, is_loading_nvml;
    _Atomic int flushes, forced_flushes, buffers_held, power_readings, counter_decodes;
    _Atomic int early_reads; /* of records that have not been delivered */
} stand_in_machine;

extern stand_in_machine machine;
/* How deep this thread is in callbacks. */
int *callback_depth(void);
uint64_t gpu_clock(void);

static inline bool has_fault(const char *word) {
    const char *faults = getenv("STAND_IN_FAULTS");
    return faults != NULL && strstr(faults, word) != NULL;
}

#endif
