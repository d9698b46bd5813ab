find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_search_module(lua REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua>=5.4)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(yajl REQUIRED IMPORTED_TARGET yajl>=2.1)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib>=1.2.11)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8) # used as a header only
include_directories(SYSTEM ${xxhash_INCLUDE_DIRS})

if(WARPLOG_WITH_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT CUDAToolkit_FOUND)
    message(STATUS "No CUDA Toolkit: building everything but CUDA and NVTX capture")
endif()
