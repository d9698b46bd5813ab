file(GLOB sources CONFIGURE_DEPENDS *.sql)
set(header ${PROJECT_BINARY_DIR}/generated/schema/tables.h)
set(script ${PROJECT_SOURCE_DIR}/cmake/describe_schema.cmake)

add_custom_command(
    OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${header} -P ${script}
    DEPENDS ${sources} ${script}
    VERBATIM)
add_custom_target(warplog_schema_header DEPENDS ${header})

add_library(warplog_schema INTERFACE)
add_dependencies(warplog_schema warplog_schema_header)
target_include_directories(warplog_schema INTERFACE ${PROJECT_BINARY_DIR}/generated)
