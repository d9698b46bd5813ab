warplog_tests(LABELS threads)
if(NOT CUDAToolkit_FOUND)
    return()
endif()
target_compile_definitions(test_cuda_graphs PRIVATE HAVE_CUDA)

file(GLOB sources CONFIGURE_DEPENDS stand_in/*.c)
add_library(cuda_stand_in STATIC ${sources})
target_include_directories(cuda_stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_stand_in PUBLIC warplog warplog_base Threads::Threads)

add_executable(graph_scenarios graph_scenarios.c per_thread_stream.cpp ../recorder/programs/scenario.c)
target_link_libraries(graph_scenarios PRIVATE cuda_stand_in)

set(sample ${PROJECT_SOURCE_DIR}/samples/cuda)
add_executable(cuda_sample_on_stand_in ${sample}/main.c ${sample}/device_arena.c sample_kernels.c)
target_link_libraries(cuda_sample_on_stand_in PRIVATE cuda_stand_in)
