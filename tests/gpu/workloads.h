/* `gpu_workload NAME` runs one function on a real GPU, and prints anything that it measured itself
 * as a line of JSON. It is not linked to libwarplog. */
#ifndef WARPLOG_TESTS_GPU_WORKLOADS_H
#define WARPLOG_TESTS_GPU_WORKLOADS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void launch_spin(uint64_t duration_ns, cudaStream_t stream);
void launch_nothing(cudaStream_t stream);
void launch_copy(void *to, const void *from, size_t bytes, cudaStream_t stream);
/* Arithmetic in which only the first `lanes` of each warp take part. */
void launch_arithmetic(float *result, unsigned lanes, cudaStream_t stream);

extern cudaStream_t work_stream;

/* Of kernels that do nothing. */
cudaGraphExec_t capture_empty_graph(int nodes);
void use_every_kind_of_memory(void);

/* These use CUPTI and NVML themselves, to see what the recorder would tidy away. */
void probe_memory_records(void);
void probe_small_buffer_pool(void);
void probe_energy_steps(void);

#ifdef __cplusplus
}
#endif

#endif
