set(collector_folder libexec/warplog)

add_library(warplog_headers INTERFACE)
target_include_directories(warplog_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

file(GLOB spool_sources CONFIGURE_DEPENDS spool/*.c)
add_library(warplog_spool OBJECT ${spool_sources})
target_include_directories(warplog_spool PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warplog_spool PUBLIC warplog_schema)

file(GLOB collector_sources CONFIGURE_DEPENDS collector/*.c)
add_library(warplog_collector STATIC ${collector_sources})
target_link_libraries(warplog_collector PUBLIC warplog_store PRIVATE warplog_spool PkgConfig::dw stdc++)
target_compile_definitions(warplog_collector PRIVATE
    LIBRARY_FROM_PROGRAM="../lib/libwarplog.so.0")

add_executable(warplog_daemon daemon.c)
target_link_libraries(warplog_daemon PRIVATE warplog_collector)
set_target_properties(warplog_daemon PROPERTIES
    OUTPUT_NAME warplog-collector
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${collector_folder})

file(GLOB library_sources CONFIGURE_DEPENDS library/*.c)
add_library(warplog SHARED ${library_sources})
add_library(warplog::warplog ALIAS warplog)
add_dependencies(warplog warplog_daemon)
target_link_libraries(warplog PUBLIC warplog_headers
                              PRIVATE warplog_spool warplog_schema Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(warplog PRIVATE
    COLLECTOR_FROM_LIBRARY="../${collector_folder}/warplog-collector")
# nodelete: NVTX tables, fork handlers and threads point into the library for the life of the process.
# now: lazy binding could be entered from inside a malloc hook.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/warplog.map)
target_link_options(warplog PRIVATE
    "LINKER:--version-script=${exports},-z,nodelete,-z,now,-Bsymbolic-functions")
set_target_properties(warplog PROPERTIES SOVERSION 0 VERSION ${PROJECT_VERSION} LINK_DEPENDS ${exports})

configure_file(python/sitecustomize.py ${PROJECT_BINARY_DIR}/share/warplog/python/sitecustomize.py COPYONLY)

if(CUDAToolkit_FOUND)
    file(GLOB nvtx_sources CONFIGURE_DEPENDS nvtx/*.c)
    find_path(NVTX_MEMORY_INCLUDE_DIR nvtx3/nvToolsExtMem.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
    if(NOT NVTX_MEMORY_INCLUDE_DIR) # older toolkits lack the extension
        list(FILTER nvtx_sources EXCLUDE REGEX "/memory\\.c$")
    endif()
    target_sources(warplog PRIVATE ${nvtx_sources})
    target_include_directories(warplog SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

if(CUPTI_FOUND)
    file(GLOB nvidia_sources CONFIGURE_DEPENDS nvidia/*.c)
    add_library(warplog_nvidia STATIC ${nvidia_sources})
    target_include_directories(warplog_nvidia SYSTEM PUBLIC ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_options(warplog_nvidia PUBLIC
        $<$<COMPILE_LANGUAGE:C>:-idirafter${CMAKE_CURRENT_SOURCE_DIR}/nvidia/shim>)
    target_link_libraries(warplog_nvidia PUBLIC warplog_base ${CMAKE_DL_LIBS})

    file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.c)
    target_sources(warplog PRIVATE ${cuda_sources})
    target_link_libraries(warplog PRIVATE warplog_nvidia)
endif()

# Apart from the analyzer, so that adding or removing CUDA rebuilds only this.
file(GLOB doctor_sources CONFIGURE_DEPENDS doctor/*.c)
if(CUPTI_FOUND)
    list(FILTER doctor_sources EXCLUDE REGEX "/without_cuda\\.c$")
else()
    list(FILTER doctor_sources EXCLUDE REGEX "/gpu\\.c$")
endif()
add_library(warplog_doctor STATIC ${doctor_sources})
target_link_libraries(warplog_doctor PRIVATE warplog_collector $<TARGET_NAME_IF_EXISTS:warplog_nvidia>)
