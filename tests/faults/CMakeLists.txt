add_library(warplog_test_faults OBJECT faults.c)
target_include_directories(warplog_test_faults PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(warplog_test_faults PRIVATE -fno-sanitize=all -fno-builtin)

warplog_tests(LIBRARIES warplog_test_faults warplog_analyzer)
