/* What the kernel says of this machine. Each text is empty where it won't say. */
#ifndef WARPLOG_RECORDER_COLLECTOR_MACHINE_H
#define WARPLOG_RECORDER_COLLECTOR_MACHINE_H

enum {
    MACHINE_TEXT_BYTES = 256
};

typedef struct {
    char host[MACHINE_TEXT_BYTES], boot_id[MACHINE_TEXT_BYTES], clock_source[MACHINE_TEXT_BYTES];
} machine;

machine this_machine(void);

#endif
