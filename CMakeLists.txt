cmake_minimum_required(VERSION 3.22)
project(warplog VERSION 0.1.0 DESCRIPTION "GPU trace recorder and analyzer" LANGUAGES C)

option(WARPLOG_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WARPLOG_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(WARPLOG_WITH_CUDA "Use the CUDA Toolkit where there is one" ON)
set(WARPLOG_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

# The build folder is laid out like an installation, since the parts find each other by relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_subdirectory(base)
add_subdirectory(schema)
add_subdirectory(store)
add_subdirectory(recorder)
add_subdirectory(analyzer)
include(cmake/install.cmake) # before the samples and tests, whose programs are not installed
if(WARPLOG_BUILD_SAMPLES)
    add_subdirectory(samples)
endif()
if(WARPLOG_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
