warplog_tests(LIBRARIES warplog_analyzer)

add_executable(stacks_program programs/stacks.cpp)
target_compile_options(stacks_program PRIVATE -g)
target_link_libraries(stacks_program PRIVATE warplog)

if(CUDAToolkit_FOUND AND NVTX_MEMORY_INCLUDE_DIR)
    add_executable(nvtx_memory_program programs/nvtx_memory.c)
    add_library(pointer_driver SHARED stand_in/driver.c)
    set_target_properties(pointer_driver PROPERTIES
        PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1 C_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(pointer_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(nvtx_memory_program PRIVATE pointer_driver ${CMAKE_DL_LIBS})
endif()
