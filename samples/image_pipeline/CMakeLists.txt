add_executable(warplog-sample-image-pipeline main.c filters.c buffer_pool.c options.c)
target_link_libraries(warplog-sample-image-pipeline PRIVATE warplog Threads::Threads)
