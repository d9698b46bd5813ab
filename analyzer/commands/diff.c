#include "analyzer/commands/commands.h"
#include "analyzer/commands/reporting.h"

int command_diff(int count, char **arguments, failure *error) {
    reporting shown;
    reporting_begin(&shown, "diff [NAME | SCRIPT.lua] BEFORE AFTER [options]", NULL);
    shown.syntax.description =
        "Compares a report between two runs, by default the headline figures of all.\n"
        "BEFORE and AFTER are traces, or folders with a trace for each rank or repeat.";
    const char *name = reporting_take_name(&shown, &count, arguments);
    bool done =
        reporting_parse(&shown, (report_source){name ? name : "summary", "diff"}, &count, arguments,
                        error) &&
        (count == 2 || fail(error, "diff takes two traces: warplog diff [NAME] BEFORE AFTER")) &&
        reporting_compare(&shown, arguments[0], arguments + 1, 1, error);
    return reporting_end(&shown, done, error);
}
