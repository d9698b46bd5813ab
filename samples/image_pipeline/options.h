#ifndef OPTIONS_H
#define OPTIONS_H

#include <warplog.h>

enum {
    MAX_WORKERS = 64
};

typedef struct {
    int frames, workers;
    warplog_name slow_stage;
    int slow_percent; /* 0 for no slowdown */
} sample_options;

/* Exits after --help, and with status 2 on a mistake. */
sample_options parse_options(int argc, char **argv);

#endif
