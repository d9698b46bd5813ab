# These compile and package, so sanitizers and emulators would find nothing new in them.
if(WARPLOG_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()
warplog_tests(LABELS install)
target_compile_definitions(test_install PRIVATE COMPILER="${CMAKE_C_COMPILER}")
