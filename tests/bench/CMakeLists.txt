# Each programs/NAME.c is the program bench_NAME.
file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE warplog warplog_store Threads::Threads m)
endforeach()
