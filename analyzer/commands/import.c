#include "analyzer/import/import.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/interruption.h"
#include "analyzer/commands/options.h"

static bool import_tidily(const char *path, const char *output, import_options how,
                          failure *error) {
    interruption_defer(import_interrupt);
    bool done = import_file(path, output, how, error);
    if (!done) {
        interruption_deliver();
    }
    return done;
}

int command_import(int count, char **arguments, failure *error) {
    const char *output = NULL;
    import_options how = {0};
    const option options[] = {
        {"output", 'o', .text = &output, .placeholder = "TRACE", .help = "The trace to write"},
        {"force", .flag = &how.overwrite, .help = "Replace an existing file"},
        {"packed", .flag = &how.packed, .help = PACKED_HELP},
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
        import_tidily(arguments[0], output, how, error);
    return done ? STATUS_DONE : STATUS_ERROR;
}
