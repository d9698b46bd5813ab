/* What warplog_open and the collector that it starts say to each other, one message each over a
 * socket that is the collector's standard input. The library shuts it down once it has joined. */
#ifndef WARPLOG_RECORDER_SPOOL_HANDSHAKE_H
#define WARPLOG_RECORDER_SPOOL_HANDSHAKE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t magic; /* SPOOL_MAGIC */
    uint64_t spool_bytes;
    int32_t pid;
    bool overwrite, drop_when_full, packed;
    char program[256];
    char path[PATH_MAX];
    char spool_dir[PATH_MAX]; /* may be empty */
} launch_request;

typedef struct {
    int32_t error; /* an errno value, or 0 */
    char folder[PATH_MAX];
} launch_reply;

#endif
