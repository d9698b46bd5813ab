file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(warplog_store STATIC ${sources})
warplog_embed(warplog_store schema_files ${PROJECT_SOURCE_DIR}/schema *.sql)
target_link_libraries(warplog_store PUBLIC warplog_base warplog_schema PkgConfig::sqlite
                                    PRIVATE PkgConfig::utf8proc)
