warplog_tests()
target_compile_definitions(test_packed PRIVATE SANITIZERS="${WARPLOG_SANITIZE}")
add_dependencies(test_packed warplog_program warplog_packed)
