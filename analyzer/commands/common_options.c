#include "analyzer/commands/common_options.h"

const char *const format_names[] = {FORMAT_NAMES, NULL};

filter_options filter_options_for(trace_filters *filters) {
    *filters = TRACE_NO_FILTERS;
    return (filter_options){{
        {"from", .integer = &filters->from_ns, .type = TYPE_TIME,
         .help = "Only what starts at this time or later, such as 1.5s"},
        {"to", .integer = &filters->to_ns, .type = TYPE_TIME,
         .help = "Only what starts before this time"},
        {"within", .text = &filters->within, .placeholder = "RANGE",
         .help = "Only what starts while a range of this name is open"},
        {"device", .integer = &filters->device, .placeholder = "N", .help = "Only this device"},
        /* An imported pid may be negative. */
        {"process", .integer = &filters->process, .type = TYPE_INTEGER, .placeholder = "PID",
         .help = "Only this process"},
        {0},
    }};
}
