# warplog::warplog is the recording library, warplog::headers its headers alone (for builds with
# WARPLOG_DISABLE), and warplog::program the `warplog` command.
include("${CMAKE_CURRENT_LIST_DIR}/warplog-targets.cmake")
