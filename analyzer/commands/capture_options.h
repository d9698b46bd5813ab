/* The options of `warplog record` that say what to take from CUDA, and when. */
#ifndef WARPLOG_ANALYZER_COMMANDS_CAPTURE_OPTIONS_H
#define WARPLOG_ANALYZER_COMMANDS_CAPTURE_OPTIONS_H

#include "analyzer/commands/options.h"
#include "recorder/spool/capture.h"

typedef struct {
    option cuda[7], window[4];
    int graph_mode;
    int64_t duration_ns;
    const char *range;
} capture_options;

/* Sets the defaults, and points the lists at `options` and `settings`. */
void capture_options_describe(capture_options *options, capture_settings *settings);
/* After parsing. */
bool capture_options_apply(const capture_options *options, capture_settings *settings,
                           failure *error);

#endif
