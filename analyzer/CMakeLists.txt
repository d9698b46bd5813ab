# Everything but main is a library, so that tests can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/analyzer/main\\.c$")
add_library(warplog_analyzer STATIC ${sources})
warplog_embed(warplog_analyzer lua_files ${PROJECT_SOURCE_DIR}/lua *.lua)
warplog_embed(warplog_analyzer html_files ${CMAKE_CURRENT_SOURCE_DIR}/html *.html *.css *.js)
warplog_embed(warplog_analyzer nsys_queries ${CMAKE_CURRENT_SOURCE_DIR}/import/nsys/sql *.sql)
target_link_libraries(warplog_analyzer PUBLIC warplog_collector warplog_doctor
                                              PkgConfig::lua PkgConfig::utf8proc
                                              PkgConfig::yajl PkgConfig::zlib Threads::Threads m)

add_executable(warplog_program main.c)
set_target_properties(warplog_program PROPERTIES OUTPUT_NAME warplog)
target_link_libraries(warplog_program PRIVATE warplog_analyzer)
add_dependencies(warplog_program warplog)
