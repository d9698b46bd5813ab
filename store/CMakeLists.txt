set(reading tables.c packed/decode.c packed/indexed_copy.c packed/module.c packed/plan.c
            packed/reader.c)

set_source_files_properties(packed/encode.c packed/decode.c PROPERTIES COMPILE_OPTIONS -funroll-loops)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(warplog_store STATIC ${sources} ${reading} packed/encode.c)
warplog_embed(warplog_store schema_files ${PROJECT_SOURCE_DIR}/schema *.sql)
target_compile_definitions(warplog_store PRIVATE SQLITE_CORE)
target_compile_options(warplog_store PRIVATE -fno-plt) # it calls SQLite for every cell
target_link_libraries(warplog_store PUBLIC warplog_base warplog_schema PkgConfig::sqlite
                                    PRIVATE PkgConfig::zstd m)

# The loadable extension uses the SQLite that loads it, and links none.
add_library(warplog_packed MODULE ${reading} packed/extension.c)
set_target_properties(warplog_packed PROPERTIES PREFIX "")
target_include_directories(warplog_packed SYSTEM PRIVATE ${sqlite_INCLUDE_DIRS})
target_link_libraries(warplog_packed PRIVATE warplog_base warplog_schema PkgConfig::zstd m)
