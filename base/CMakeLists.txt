file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(warplog_base STATIC ${sources})
target_include_directories(warplog_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warplog_base PUBLIC PkgConfig::utf8proc Threads::Threads)
