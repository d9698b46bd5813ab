warplog_tests(LIBRARIES warplog_analyzer)

add_executable(bench_replay bench_replay.c)
target_link_libraries(bench_replay PRIVATE warplog_analyzer)
