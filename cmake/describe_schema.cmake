# Writes OUTPUT, a C header that follows from the SQL files in FOLDER. For `CREATE TABLE mark_rows`
# it has TABLE_MARK_ROWS, the struct mark_row, its all-null value MARK_ROW_EMPTY and an entry in
# SCHEMA_TABLES. For `INSERT INTO track_kinds VALUES (3, 'run')` it has TRACK_KIND_RUN, and
# [3] = "run" among the initializers TRACK_KIND_NAMES.

file(GLOB sources ${FOLDER}/*.sql)
set(widest 0)
foreach(source IN LISTS sources)
    file(READ ${source} text)
    string(REGEX REPLACE " *--[^\n]*" "" text "${text}")
    string(REPLACE ";" "@" text "${text}")

    if(text MATCHES "application_id = ([0-9]+)@\nPRAGMA user_version = ([0-9]+)")
        string(APPEND body "#define SCHEMA_APPLICATION_ID ${CMAKE_MATCH_1}\n"
                           "#define SCHEMA_VERSION ${CMAKE_MATCH_2}\n\n")
    endif()

    string(REGEX MATCHALL "INSERT INTO [a-z_]+ VALUES[^@]*" lists "${text}")
    foreach(constants IN LISTS lists)
        string(REGEX MATCH "INTO ([a-z_]+)s " unused "${constants}")
        set(prefix ${CMAKE_MATCH_1})
        string(REGEX MATCHALL "[0-9]+, '[^']+" pairs "${constants}")
        string(APPEND body "enum {\n")
        set(names "")
        foreach(pair IN LISTS pairs)
            string(REGEX MATCH "([0-9]+), '(.*)" unused "${pair}")
            string(APPEND names " [${CMAKE_MATCH_1}] = \"${CMAKE_MATCH_2}\",")
            string(MAKE_C_IDENTIFIER "${prefix}_${CMAKE_MATCH_2}" constant)
            string(TOUPPER ${constant} constant)
            string(APPEND body "    ${constant} = ${CMAKE_MATCH_1},\n")
        endforeach()
        string(TOUPPER ${prefix} prefix)
        string(APPEND body "};\n#define ${prefix}_NAMES${names} NULL\n\n")
    endforeach()

    string(REGEX MATCHALL "CREATE TABLE [a-z_]+_rows [^@]*" tables "${text}")
    foreach(table IN LISTS tables)
        string(REGEX MATCH "TABLE ([a-z_]+)s " unused "${table}")
        set(row ${CMAKE_MATCH_1})
        string(TOUPPER ${row} upper)
        string(REGEX MATCHALL "\n    [a-z0-9_]+ (INTEGER|REAL)( REFERENCES names)?" columns "${table}")
        set(fields "")
        set(nulls "")
        set(descriptions "")
        foreach(column IN LISTS columns)
            string(REGEX MATCH "[a-z0-9_]+" name "${column}")
            set(type int64_t)
            set(null CELL_NULL)
            set(role COLUMN_INTEGER)
            if(column MATCHES "REAL")
                set(type double)
                set(null NAN)
                set(role COLUMN_REAL)
            elseif(column MATCHES "REFERENCES")
                set(role COLUMN_NAME)
            endif()
            string(APPEND fields "    ${type} ${name};\n")
            string(APPEND nulls "${null}, ")
            string(APPEND descriptions "{\"${name}\", ${role}}, ")
        endforeach()
        list(LENGTH columns width)
        if(width GREATER widest)
            set(widest ${width})
        endif()
        set(events false)
        if(descriptions MATCHES "^{\"track\", [A-Z_]+}, {\"start_ns\"")
            set(events true)
        endif()
        string(APPEND body "typedef struct {\n${fields}} ${row};\n"
                           "#define ${upper}_EMPTY ((${row}){${nulls}})\n\n")
        string(APPEND ids "    TABLE_${upper}S,\n")
        string(APPEND entries "    {\"${row}s\", ${events}, ${width}, {${descriptions}}}, \\\n")
    endforeach()
endforeach()

file(WRITE ${OUTPUT} "/* Generated from the schema by describe_schema.cmake. */
#ifndef WARPLOG_SCHEMA_TABLES_H
#define WARPLOG_SCHEMA_TABLES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL is CELL_NULL in an integer column and NaN in a real one. */
#define CELL_NULL INT64_MIN
#define SCHEMA_MAX_COLUMNS ${widest}

typedef union {
    int64_t integer;
    double real;
} cell;

${body}typedef enum {
${ids}    TABLE_COUNT
} table_id;

typedef enum { COLUMN_INTEGER, COLUMN_REAL, COLUMN_NAME } column_role;

typedef struct {
    const char *name;
    bool holds_events;
    int column_count;
    struct {
        const char *name;
        column_role role;
    } columns[SCHEMA_MAX_COLUMNS];
} table_description;

#define SCHEMA_TABLES { \\
${entries}}

#endif
")
