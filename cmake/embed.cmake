# warplog_embed(TARGET SYMBOL FOLDER PATTERN…) compiles the matching files under FOLDER into TARGET
# as `const embedded_file SYMBOL[]` (base/embedded.h). The build runs this file as a script.

if(CMAKE_SCRIPT_MODE_FILE)
    string(REPEAT "[0-9a-f]" 48 line)
    foreach(name IN LISTS NAMES)
        file(READ ${FOLDER}/${name} bytes HEX)
        file(SIZE ${FOLDER}/${name} length)
        string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
        string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
        string(MAKE_C_IDENTIFIER "file_${name}" array)
        string(APPEND arrays "static const unsigned char ${array}[] = {\n${bytes}0};\n")
        string(APPEND entries "{\"${name}\", (const char *)${array}, ${length}},\n")
    endforeach()
    file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\n${arrays}"
                         "const embedded_file ${SYMBOL}[] = {\n${entries}{0}};\n")
    return()
endif()

function(warplog_embed target symbol folder)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${patterns})
    list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE paths)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DNAMES=${names}" -DSYMBOL=${symbol}
                -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
