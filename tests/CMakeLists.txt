enable_language(CXX) # the public headers are tested as C++ too
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

string(COMPARE NOTEQUAL "${WARPLOG_SANITIZE}" "" is_sanitized)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(warplog_test_support STATIC ${support_sources})
target_link_libraries(warplog_test_support PUBLIC warplog_store warplog_headers PkgConfig::cmocka
                                                  Threads::Threads m)
target_compile_definitions(warplog_test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                       BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                       IS_SANITIZED=${is_sanitized})

# Test programs go to a folder of their own, which the tests have on their PATH.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# warplog_tests([LABELS …] [LIBRARIES …]) makes a test of every test_*.c in the current folder.
# Tests labelled "threads" also run under ThreadSanitizer.
function(warplog_tests)
    cmake_parse_arguments(PARSE_ARGV 0 test "" "" "LABELS;LIBRARIES")
    file(GLOB sources CONFIGURE_DEPENDS test_*.c)
    foreach(source IN LISTS sources)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE warplog_test_support ${test_LIBRARIES})
        if(WARPLOG_SANITIZE STREQUAL "thread" AND NOT "threads" IN_LIST test_LABELS)
            set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
            continue()
        endif()
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300)
    endforeach()
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
    get_filename_component(folder ${area} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
