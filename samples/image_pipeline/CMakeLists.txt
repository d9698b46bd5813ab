# This folder also builds on its own, against an installed warplog.
cmake_minimum_required(VERSION 3.22)
project(image_pipeline C)

if(NOT TARGET warplog::warplog)
    find_package(warplog REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(warplog-sample-image-pipeline main.c filters.c buffer_pool.c options.c)
target_link_libraries(warplog-sample-image-pipeline PRIVATE warplog::warplog Threads::Threads)
