/* In place of gpu.c, in a build that found no CUPTI headers. */
#include "recorder/doctor/doctor.h"

const char *doctor_cuda_obstacle(void) {
    return "this build has no CUDA capture";
}

void examine_gpus(void) {
    print_finding(false, "GPU work and hardware", doctor_cuda_obstacle());
    print_remedy("Install the CUDA Toolkit, 12.4 or later, and build warplog again.");
}
