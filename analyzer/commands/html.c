#include "analyzer/commands/commands.h"
#include "analyzer/commands/document.h"
#include "base/embedded.h"

extern const embedded_file html_files[];

static const char *text_of(const char *name) {
    return embedded_find(html_files, name)->text;
}

int command_html(int count, char **arguments, failure *error) {
    const char *const head[] = {text_of("head.html"),   "<style>\n",
                                text_of("page.css"),    "</style>\n<script>\n",
                                text_of("text.js"),     text_of("canvas.js"),
                                text_of("charts.js"),   text_of("memory_map.js"),
                                text_of("timeline.js"), text_of("page.js"),
                                "</script>\n",          NULL};
    const document kind = {
        .maker = "page",
        .usage = "html TRACE -o FILE [options]",
        .description = "Writes one page with the summary, advice, charts and tables. It needs no "
                       "network,\nand stays under 5 MB.",
        .head = head,
    };
    return document_write(&kind, count, arguments, error);
}
