#include "recorder/doctor/doctor.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/options.h"

int command_doctor(int count, char **arguments, failure *error) {
    const command_syntax syntax = {
        .usage = "doctor",
        .description = "Tries what a recording would use, and says what this machine can record "
                       "and how to get the rest.",
    };
    if (!options_parse(&syntax, &count, arguments, error)) {
        return options_exit_status(error);
    }
    if (count > 0) {
        (void)fail(error, "doctor takes no arguments, but was given '%s'", arguments[0]);
        return STATUS_ERROR;
    }
    return doctor_examine(error) ? STATUS_DONE : STATUS_ERROR;
}
