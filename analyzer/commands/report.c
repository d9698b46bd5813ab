#include "analyzer/commands/commands.h"
#include "analyzer/commands/reporting.h"
#include "base/clock.h"

#include <string.h>
#include <unistd.h>

/* A terminal is redrawn; anything else gets one result after another. */
static bool watch(reporting *shown, char **paths, int count, int64_t interval_ns, failure *error) {
    for (;;) {
        if (!reporting_run(shown, paths, count, error)) {
            return false;
        }
        if (isatty(STDOUT_FILENO)) {
            fputs("\033[H\033[2J", stdout);
        }
        if (!reporting_print(shown, error)) {
            return false;
        }
        if (!shown->outcome.is_live || ferror(stdout)) {
            return true;
        }
        sleep_ns(interval_ns);
    }
}

static bool wants_list(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--list") == 0) {
            return true;
        }
    }
    return false;
}

int command_report(int count, char **arguments, failure *error) {
    bool lists = wants_list(count, arguments);
    bool watches = false;
    int64_t interval_ns = SECOND;
    const option options[] = {
        {"list", .flag = &lists, .help = "List the reports"},
        {"watch", .flag = &watches, .help = "Refresh until the recording ends"},
        {"interval", .integer = &interval_ns, .type = TYPE_DURATION,
         .help = "The pause between refreshes (default 1s)"},
        {0},
    };
    reporting shown;
    reporting_begin(&shown, "report [NAME | SCRIPT.lua] TRACE… [options]\nreport --list", options);
    const char *name = reporting_take_name(&shown, &count, arguments);
    if (name == NULL) {
        shown.syntax.description = "Runs a report, by default the summary, on traces or on files "
                                   "that\n`warplog import` reads. `warplog report NAME --help` "
                                   "explains one.";
    }
    report_source source = {name ? name : "summary", lists ? "list" : NULL};
    bool done = reporting_parse(&shown, source, &count, arguments, error);
    if (done && lists) {
        shown.choice.top = shown.choice.top < 0 ? 0 : shown.choice.top;
        count = 0;
    }
    done = done && (count > 0 || lists || fail(error, "name a trace: warplog report [NAME] TRACE"));
    if (done && watches) {
        done = watch(&shown, arguments, count, interval_ns, error);
    } else if (done) {
        done = reporting_run(&shown, arguments, count, error) && reporting_print(&shown, error);
    }
    return reporting_end(&shown, done, error);
}
