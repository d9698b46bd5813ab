add_library(warplog_test_faults OBJECT faults.c)
target_include_directories(warplog_test_faults PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(warplog_test_faults PRIVATE -fno-sanitize=all -fno-builtin)

# It stands beside the real program, since it finds the library as that does.
add_executable(warplog_with_faults ${PROJECT_SOURCE_DIR}/analyzer/main.c)
target_link_libraries(warplog_with_faults PRIVATE warplog_test_faults warplog_analyzer)
set_target_properties(warplog_with_faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(fault_test_support STATIC every_fault.c)
target_link_libraries(fault_test_support PUBLIC recorder_test_support)
warplog_tests(LIBRARIES fault_test_support)
