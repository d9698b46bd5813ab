if(WARPLOG_SANITIZE MATCHES "address|thread")
    add_compile_definitions(SANITIZED)
endif()
warplog_tests(LABELS threads)
if(CUPTI_FOUND)
    find_library(CUPTI_LIBRARY cupti
                 HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUPTI_INCLUDE_DIR}/../lib64 ${CUPTI_INCLUDE_DIR}/../lib)
endif()
if(NOT CUPTI_FOUND OR NOT CUPTI_LIBRARY)
    return()
elseif(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13.2)
    message(STATUS "From 13.2 CUPTI does nothing without the real driver, so the stand-in tests are skipped")
    return()
endif()

get_filename_component(real_folder ${CUPTI_LIBRARY} DIRECTORY)
set(stand_ins ${PROJECT_BINARY_DIR}/tests/stand_ins)

function(stand_in_library target name)
    list(TRANSFORM ARGN PREPEND stand_in/)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${stand_ins} C_VISIBILITY_PRESET default)
    target_include_directories(${target} SYSTEM PUBLIC ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE REAL_CUPTI="${CUPTI_LIBRARY}")
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
    target_link_libraries(${target} PRIVATE warplog_nvidia Threads::Threads)
    if(NOT target STREQUAL "stand_in_driver")
        target_link_libraries(${target} PRIVATE stand_in_driver)
    endif()
endfunction()

stand_in_library(stand_in_driver libcuda.so.1 driver.c)
stand_in_library(stand_in_nvml libnvidia-ml.so.1 nvml.c)
stand_in_library(stand_in_cupti libcupti.so.13 cupti_callbacks.c cupti_activity.c cupti_counters.c)
# As in CUDA 12.4: no filters for single calls, and no PM sampling.
stand_in_library(stand_in_old_cupti libcupti_old.so cupti_callbacks.c cupti_activity.c)
target_compile_definitions(stand_in_old_cupti PRIVATE WITHOUT_LATER_CALLS)
file(MAKE_DIRECTORY ${stand_ins})
file(CREATE_LINK ${real_folder}/libnvperf_host.so ${stand_ins}/libnvperf_host.so SYMBOLIC)

add_executable(cupti_scenario program.c scenarios.c scenario_graphs.c scenario_memory.c
               ../recorder/programs/scenario.c)
target_link_libraries(cupti_scenario PRIVATE stand_in_driver cuda_stand_in ${CMAKE_DL_LIBS})
add_executable(cupti_replay program.c replay.c)
target_link_libraries(cupti_replay PRIVATE stand_in_driver PkgConfig::sqlite)

foreach(test test_capture test_hardware test_real_captures)
    target_compile_definitions(${test} PRIVATE HAVE_STAND_INS)
    add_dependencies(${test} warplog_program cupti_scenario cupti_replay stand_in_nvml stand_in_cupti
                     stand_in_old_cupti)
endforeach()
# The expected figures need the metrics that weigh the ratios.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.9)
    target_compile_definitions(test_hardware PRIVATE HAVE_COUNTERS)
endif()

find_path(NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NVML_INCLUDE_DIR)
    add_library(nvml_layout OBJECT nvml_layout.c)
    target_include_directories(nvml_layout PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(nvml_layout SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()
