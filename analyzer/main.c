#include "analyzer/commands/commands.h"

#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    failure error = {0};
    int status = STATUS_ERROR;
#define RUN_COMMAND(name, summary)                                                                 \
    if (count > 1 && strcmp(arguments[1], #name) == 0) {                                           \
        status = command_##name(count - 1, arguments + 1, &error);                                 \
    }
    COMMANDS(RUN_COMMAND)
    if (error.message[0] != '\0') {
        (void)fprintf(stderr, "warplog: %s\n", error.message);
    }
    return status;
}
