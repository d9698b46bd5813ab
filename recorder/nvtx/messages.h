#ifndef WARPLOG_RECORDER_NVTX_MESSAGES_H
#define WARPLOG_RECORDER_NVTX_MESSAGES_H

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <warplog.h>

/* The name of a message of any type; 0 where there is none. */
warplog_name nvtx_message_name(uint32_t type, nvtxMessageValue_t message);

#endif
