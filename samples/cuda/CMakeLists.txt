# This folder also builds on its own, against an installed warplog.
cmake_minimum_required(VERSION 3.22)
project(cuda_sample C)

if(NOT TARGET warplog::warplog)
    find_package(warplog REQUIRED)
    find_package(CUDAToolkit 12 REQUIRED)
elseif(NOT CUDAToolkit_FOUND OR CMAKE_CROSSCOMPILING OR WARPLOG_SANITIZE)
    return()
endif()

# nvcc may be missing from the PATH, and may refuse this machine's C++ compiler.
if(NOT DEFINED ENV{CUDACXX} AND CUDAToolkit_NVCC_EXECUTABLE)
    set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    message(WARNING "nvcc doesn't work here, so the CUDA sample is left out")
    return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Later GPUs compile the PTX of 90. CUDA 13 dropped everything before 75.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    if(CUDAToolkit_VERSION_MAJOR LESS 13)
        list(PREPEND CMAKE_CUDA_ARCHITECTURES 60-real 70-real)
    endif()
endif()
enable_language(CUDA)

add_executable(warplog-sample-cuda main.c device_arena.c kernels.cu)
target_link_libraries(warplog-sample-cuda PRIVATE warplog::warplog CUDA::cudart_static)
set_target_properties(warplog-sample-cuda PROPERTIES LINKER_LANGUAGE C)
