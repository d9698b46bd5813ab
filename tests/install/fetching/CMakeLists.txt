# A user's project that fetches warplog from URL, and builds the sample copied beside this file.
cmake_minimum_required(VERSION 3.22)
project(fetching C)

include(FetchContent)
FetchContent_Declare(warplog GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(warplog)

add_subdirectory(image_pipeline)
