/* `pack` and `unpack`. */
#include "analyzer/commands/commands.h"
#include "analyzer/commands/interruption.h"
#include "analyzer/commands/options.h"
#include "analyzer/import/snapshot/spooled.h"
#include "recorder/collector/recovery.h"
#include "store/convert.h"

static int convert(command_syntax syntax, bool packed, int count, char **arguments,
                   failure *error) {
    const char *command = arguments[0];
    const char *output = NULL;
    conversion how = {.packed = packed};
    const option options[] = {
        {"output", 'o', .text = &output, .placeholder = "TRACE", .help = "The trace to write"},
        {"force", .flag = &how.overwrite, .help = "Replace an existing file, or the trace itself"},
        {0},
    };
    syntax.groups[0].title = "Options";
    syntax.groups[0].options = options;
    if (!options_parse(&syntax, &count, arguments, error)) {
        return options_exit_status(error);
    }
    failure caveat = {0};
    if (!(count == 1 ||
          fail(error, "%s takes one trace; try `warplog %s`", command, syntax.usage)) ||
        !(output != NULL || fail(error, "name the trace to write with -o TRACE")) ||
        !recovery_catch_up(arguments[0], merge_any_snapshots, &caveat, error)) {
        return STATUS_ERROR;
    }
    if (caveat.message[0] != '\0') {
        failure_set(error, 0, "cannot %s %s: %s", command, arguments[0], caveat.message);
        return STATUS_ERROR;
    }
    how.interrupted = interruption_defer(NULL);
    if (!store_convert(arguments[0], output, how, error)) {
        interruption_deliver();
        return STATUS_ERROR;
    }
    return STATUS_DONE;
}

int command_pack(int count, char **arguments, failure *error) {
    command_syntax syntax = {
        .usage = "pack TRACE -o TRACE",
        .description = "Copies a trace into the packed layout, which is several times smaller and "
                       "faster to report on. Other SQLite clients need an extension to read it.",
    };
    return convert(syntax, true, count, arguments, error);
}

int command_unpack(int count, char **arguments, failure *error) {
    command_syntax syntax = {
        .usage = "unpack TRACE -o TRACE",
        .description = "Copies a trace into plain rows, which any SQLite client reads.",
    };
    return convert(syntax, false, count, arguments, error);
}
