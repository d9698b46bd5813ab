# recorder_program(NAME) builds NAME_scenarios, which runs the scenario named on its command line.
function(recorder_program name)
    add_executable(${name}_scenarios programs/scenario.c programs/${name}.c)
    target_include_directories(${name}_scenarios PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name}_scenarios PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

foreach(name api process hazard kill)
    recorder_program(${name} warplog)
endforeach()
recorder_program(plugin)
if(NOT WARPLOG_SANITIZE) # a sanitizer has its own malloc
    recorder_program(malloc_hook warplog)
    add_library(opens_when_loaded MODULE programs/opens_when_loaded.c)
    target_link_libraries(opens_when_loaded PRIVATE warplog)
    set_target_properties(opens_when_loaded PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
endif()
if(CUDAToolkit_FOUND)
    recorder_program(nvtx)
    target_include_directories(nvtx_scenarios SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_include_directories(kill_scenarios SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(kill_scenarios PRIVATE WITH_NVTX)
endif()

# The header as C++, and with every call compiled out.
add_executable(header_as_cpp programs/header.cpp)
target_link_libraries(header_as_cpp PRIVATE warplog)
add_executable(header_disabled programs/header.cpp)
target_link_libraries(header_disabled PRIVATE warplog_headers)
target_compile_definitions(header_disabled PRIVATE WARPLOG_DISABLE)

add_library(odd_file_systems MODULE programs/odd_file_systems.c)
target_compile_options(odd_file_systems PRIVATE -fno-sanitize=all)
target_link_options(odd_file_systems PRIVATE -fno-sanitize=all)
set_target_properties(odd_file_systems PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

add_library(recorder_test_support STATIC recordings.c)
target_link_libraries(recorder_test_support PUBLIC warplog_test_support)
warplog_tests(LABELS threads recorder LIBRARIES recorder_test_support)
