/* The commands of the `warplog` program. Each is a file in this folder and a line below. */
#ifndef WARPLOG_ANALYZER_COMMANDS_COMMANDS_H
#define WARPLOG_ANALYZER_COMMANDS_COMMANDS_H

#include "base/failure.h"

enum {
    STATUS_DONE = 0,
    STATUS_GATE_FAILED = 1,
    STATUS_ERROR = 2
};

#define PACKED_HELP "Store events compressed; other SQLite clients then need an extension"

// clang-format off
#define COMMANDS(COMMAND) \
    COMMAND(record, "Run a program and record it") \
    COMMAND(report, "Answer a question about one or more traces") \
    COMMAND(sql, "Query a trace") \
    COMMAND(diff, "Compare two runs") \
    COMMAND(check, "Hold a trace to budgets") \
    COMMAND(html, "Write a page with charts and tables") \
    COMMAND(export, "Write Chrome trace JSON for the Perfetto UI") \
    COMMAND(import, "Turn another profiler's file into a trace") \
    COMMAND(pack, "Compress a trace") \
    COMMAND(unpack, "Turn a packed trace into plain rows") \
    COMMAND(doctor, "Say what this machine can record") \
    /* end of the list */
// clang-format on

/* `arguments[0]` is the command's name. Returns the exit status; a message left in `error` is
 * printed by the caller. */
#define DECLARE_COMMAND(name, summary)                                                             \
    int command_##name(int count, char **arguments, failure *error);
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

#endif
