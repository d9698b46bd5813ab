/* A stand-in for the CUDA runtime, built on the real headers, with two devices. Work runs on the
 * host as it is enqueued, while each stream keeps the time at which a device would have finished
 * it. A call that breaks one of CUDA's documented rules ends the program, naming the rule. */
#ifndef WARPLOG_TESTS_CUDA_STAND_IN_H
#define WARPLOG_TESTS_CUDA_STAND_IN_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void (*run)(uint32_t *words, uint32_t count, uint32_t seed);
    uint32_t *words;
    uint32_t count, seed;
} stand_in_kernel;

enum {
    STAND_IN_KERNEL_NS = 1000
};

cudaError_t stand_in_launch(stand_in_kernel kernel, cudaStream_t stream);
/* A graph that does nothing for that long. */
cudaGraphExec_t stand_in_graph(int64_t duration_ns);
/* What is enqueued on a held stream doesn't complete, and waiting for it is a broken rule. */
void stand_in_hold(cudaStream_t stream, bool held);
/* As an illegal address would, makes every later use of the current device's events fail. */
void stand_in_fault(void);

typedef struct {
    int events, queries, anchors; /* created, made, and recorded on the driver API's own streams */
    bool refuse_events;           /* set to make their creation fail */
    int64_t anchor_delay_ns;      /* set to make the device reach anchors late */
} stand_in_controls;

extern stand_in_controls stand_in;

#endif
