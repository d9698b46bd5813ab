#include "analyzer/import/import.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/options.h"
#include "base/array.h"

#include <signal.h>

static volatile sig_atomic_t caught_signal;

static void stop_importing(int number) {
    caught_signal = number;
    import_interrupt();
}

/* Lets the import remove its temporary file before a signal has its usual effect. */
static bool import_tidily(const char *path, const char *output, bool overwrite, failure *error) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (signal(endings[i], stop_importing) == SIG_IGN) {
            (void)signal(endings[i], SIG_IGN);
        }
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    bool done = import_file(path, output, overwrite, error);
    if (!done && caught_signal != 0) {
        (void)signal(caught_signal, SIG_DFL);
        (void)raise(caught_signal);
    }
    return done;
}

int command_import(int count, char **arguments, failure *error) {
    const char *output = NULL;
    bool overwrite = false;
    const option options[] = {
        {"output", 'o', .text = &output, .placeholder = "TRACE", .help = "The trace to write"},
        {"force", .flag = &overwrite, .help = "Replace an existing file"},
        {0},
    };
    const command_syntax syntax = {
        .usage = "import FILE -o TRACE [options]",
        .description = "Turns an Nsight Systems report or SQLite export, a PyTorch or Chrome JSON "
                       "trace, or a PyTorch memory snapshot into a trace. The kind of file is told "
                       "from its content, and it may be gzipped.",
        .groups = {{"Options", options}},
    };
    if (!options_parse(&syntax, &count, arguments, error)) {
        return options_exit_status(error);
    }
    bool done =
        (count == 1 || fail(error, "import takes one file; try `warplog import FILE -o TRACE`")) &&
        (output != NULL || fail(error, "name the trace to write with -o TRACE")) &&
        import_tidily(arguments[0], output, overwrite, error);
    return done ? STATUS_DONE : STATUS_ERROR;
}
