#include "analyzer/render/render.h"

#include "analyzer/result/text.h"

#include <errno.h>
#include <signal.h>

void render_remarks(const remarks *said, remark_kind kind) {
    const char *text = NULL;
    for (size_t i = 0; (text = remarks_get(said, kind, i)) != NULL; i++) {
        text_tell(kind == REMARK_NOTE ? "note: " : "warning: ", text);
    }
}

bool render(output_format format, const rendering *job, failure *error) {
    static bool (*const renderers[])(const rendering *) = {[FORMAT_TABLE] = render_table,
                                                           [FORMAT_CSV] = render_csv,
                                                           [FORMAT_JSON] = render_json,
                                                           [FORMAT_MARKDOWN] = render_markdown,
                                                           [FORMAT_JUNIT] = render_junit};
    /* A query's error usually shows in its first step, which is thus taken before any output. */
    if (!rowset_peek(job->rows, error)) {
        return false;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    bool done = (renderers[format](job) || fail_memory(error)) && rowset_check(job->rows, error);
    if ((fflush(job->out) != 0 || ferror(job->out)) && errno != EPIPE) {
        return fail_errno(error, errno, "cannot write the output");
    }
    if (done && format == FORMAT_CSV) {
        render_remarks(job->said, REMARK_NOTE);
    }
    if (done) {
        render_remarks(job->said, REMARK_WARNING);
    }
    return done;
}
