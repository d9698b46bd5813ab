#include "analyzer/commands/commands.h"
#include "analyzer/commands/reporting.h"

int command_check(int count, char **arguments, failure *error) {
    static const char *const formats[] = {FORMAT_NAMES, "junit", NULL};
    const char *baseline = NULL;
    const option options[] = {
        {"baseline", .text = &baseline, .placeholder = "TRACE",
         .help = "What max_growth and max_drop compare with: a trace, or a folder of them"},
        {0},
    };
    reporting shown;
    reporting_begin(&shown, "check BUDGET.lua TRACE… [options]", options);
    shown.output[0].choices = formats;
    shown.choice.top = 0;
    shown.syntax.description =
        "Measures each budget, and exits with 1 if any is breached. A budget file:\n\n"
        "  return {\n"
        "    { report = \"stages\", where = { name = \"decode\" }, column = \"p99\", max = \"5ms\" "
        "},\n"
        "    { report = \"arena\", column = \"peak_bytes_allocated\", max_growth = \"2%\" },\n"
        "    { report = \"oom\", max_rows = 0 },\n"
        "  }";
    const char *budgets = reporting_take_name(&shown, &count, arguments);
    bool done = reporting_parse(&shown, (report_source){budgets ? budgets : "", "check"}, &count,
                                arguments, error) &&
                ((budgets != NULL && count > 0) ||
                 fail(error, "check takes budgets and a trace: warplog check BUDGET.lua TRACE")) &&
                reporting_compare(&shown, baseline, arguments, count, error);
    return reporting_end(&shown, done, error);
}
