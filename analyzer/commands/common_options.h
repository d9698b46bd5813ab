/* The options of every command that reads traces or prints rows. */
#ifndef WARPLOG_ANALYZER_COMMANDS_COMMON_OPTIONS_H
#define WARPLOG_ANALYZER_COMMANDS_COMMON_OPTIONS_H

#include "analyzer/commands/options.h"
#include "analyzer/render/render.h"
#include "analyzer/trace/trace.h"

typedef struct {
    option list[6];
} filter_options;

/* Clears the filters, and returns the options that set them. */
filter_options filter_options_for(trace_filters *filters);

/* In the order of output_format. */
#define FORMAT_NAMES "table", "csv", "json", "markdown"
extern const char *const format_names[];

#define FORMAT_OPTION(target)                                                                      \
    {                                                                                              \
        "format", .choice = (target), .choices = format_names,                                     \
                  .help = "CSV and JSON hold every row, with raw values (default table)"           \
    }
#define WIDE_OPTION(target)                                                                        \
    { "wide", .flag = (target), .help = "Show every column and whole texts, whatever the width" }

#endif
