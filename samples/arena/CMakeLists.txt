find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

add_executable(warplog-sample-arena allocator.c main.c request_file.c server.c)
target_include_directories(warplog-sample-arena SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(warplog-sample-arena PRIVATE warplog::warplog ${CSV_LIBRARY})
