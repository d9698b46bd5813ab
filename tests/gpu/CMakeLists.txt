# The programs of `./run gpu-test`. They are built wherever the CUDA sample is, and CTest runs none.
if(NOT TARGET warplog-sample-cuda OR NOT CUPTI_FOUND)
    return()
endif()

add_custom_command(
    OUTPUT kernels.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -Xcompiler -fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o kernels.o
            -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80
            -gencode arch=compute_90,code=[sm_90,compute_90]
    DEPENDS kernels.cu workloads.h
    VERBATIM)
add_executable(gpu_workload workloads.c probes.c kernels.o)
target_link_libraries(gpu_workload PRIVATE warplog_nvidia CUDA::cudart_static Threads::Threads stdc++)
