# Each programs/NAME.c is the program bench_NAME.
file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE warplog warplog_store Threads::Threads m)
endforeach()

# The program bench_events_NAME sends the same events to the tracer of events/NAME.c.
function(warplog_bench_tracer name)
    add_executable(bench_events_${name} events/events.c events/${name}.c)
    target_link_libraries(bench_events_${name} PRIVATE warplog_base Threads::Threads ${ARGN})
endfunction()

warplog_bench_tracer(counter)
warplog_bench_tracer(warplog warplog)
if(CUDAToolkit_FOUND)
    warplog_bench_tracer(nvtx ${CMAKE_DL_LIBS})
    target_include_directories(bench_events_nvtx SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
pkg_check_modules(lttng QUIET IMPORTED_TARGET lttng-ust>=2.13)
if(lttng_FOUND AND NOT WARPLOG_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    warplog_bench_tracer(lttng PkgConfig::lttng ${CMAKE_DL_LIBS})
    target_compile_options(bench_events_lttng PRIVATE -Wno-pedantic) # about LTTng's macros
endif()

warplog_tests()
add_dependencies(test_every_report bench_make_trace warplog_program)
