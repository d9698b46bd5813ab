#include "analyzer/commands/commands.h"
#include "analyzer/commands/document.h"

int command_export(int count, char **arguments, failure *error) {
    const document kind = {
        .maker = "export",
        .usage = "export TRACE -o FILE.json.gz [options]",
        .description = "Writes Chrome trace JSON, which the Perfetto UI opens.",
    };
    return document_write(&kind, count, arguments, error);
}
