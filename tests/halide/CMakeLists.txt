warplog_tests()

# Debian puts the release in the names: halide14/Halide.h and libHalide14.so.
foreach(release RANGE 14 22)
    list(PREPEND halide_folders halide${release})
    list(PREPEND halide_names Halide${release})
endforeach()
find_path(HALIDE_INCLUDE_DIR Halide.h PATH_SUFFIXES ${halide_folders})
find_library(HALIDE_LIBRARY NAMES Halide ${halide_names})
# Halide's runtime has locks of its own, which ThreadSanitizer can't see.
if(NOT HALIDE_INCLUDE_DIR OR NOT HALIDE_LIBRARY OR CMAKE_CROSSCOMPILING
   OR WARPLOG_SANITIZE STREQUAL "thread")
    return()
endif()

# The generator is only a tool, and Halide.h is huge: no optimisation and no sanitizers.
get_filename_component(halide_library_folder ${HALIDE_LIBRARY} DIRECTORY)
add_custom_command(
    OUTPUT blur.o soften.o
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -w -I${HALIDE_INCLUDE_DIR} -o generate
            ${CMAKE_CURRENT_SOURCE_DIR}/generate.cpp ${HALIDE_LIBRARY}
            -Wl,-rpath,${halide_library_folder}
    COMMAND ./generate
    DEPENDS generate.cpp ${HALIDE_LIBRARY}
    VERBATIM)

add_executable(halide_program halide_program.c second_unit.cpp blur.o soften.o)
target_include_directories(halide_program SYSTEM PRIVATE ${HALIDE_INCLUDE_DIR})
target_link_libraries(halide_program PRIVATE warplog Threads::Threads m ${CMAKE_DL_LIBS})
target_compile_definitions(test_halide PRIVATE HAVE_HALIDE)
add_dependencies(test_halide halide_program)
