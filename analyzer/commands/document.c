#include "analyzer/commands/document.h"

#include "analyzer/commands/interruption.h"
#include "analyzer/commands/reporting.h"
#include "base/output_file.h"
#include "base/path.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>
#include <zlib.h>

static output_file output;

static void remove_and_end(void) {
    unlink(output.temporary_path);
    interruption_deliver();
}

static bool write_row(void *file, const value *row, failure *error) {
    return row->kind != VALUE_TEXT || gzfwrite(row->text, 1, row->length, file) == row->length ||
           fail_errno(error, errno, "cannot write %s", output.path);
}

static bool write_all(const document *kind, reporting *shown, char **path, failure *error) {
    bool is_gzipped = fnmatch("*.gz", output.path, FNM_CASEFOLD) == 0;
    gzFile file = gzopen(output.temporary_path, is_gzipped ? "wbe1" : "wbeT");
    if (file == NULL) {
        return fail_errno(error, errno, "cannot write %s", output.path);
    }
    bool done = true;
    for (const char *const *text = kind->head; done && text != NULL && *text != NULL; text++) {
        done = write_row(file, (value[]){value_string(*text)}, error);
    }
    shown->job.sink = (output_sink){write_row, file};
    done = done && reporting_run(shown, path, 1, error);
    if (gzclose(file) != Z_OK && done) {
        return fail_errno(error, errno, "cannot write %s", output.path);
    }
    return done;
}

int document_write(const document *kind, int count, char **arguments, failure *error) {
    const char *path = NULL;
    bool overwrite = false;
    const option options[] = {
        {"output", 'o', .text = &path, .placeholder = "FILE", .help = "The file to write"},
        {"force", .flag = &overwrite, .help = "Replace an existing file"},
        {0},
    };
    reporting shown;
    reporting_begin(&shown, kind->usage, options);
    shown.syntax.description = kind->description;
    shown.output[0].name = NULL;
    bool done =
        reporting_parse(&shown, (report_source){"", kind->maker}, &count, arguments, error) &&
        ((count == 1 && path != NULL) || fail(error, "usage: warplog %s", kind->usage)) &&
        (!path_is_same_file(path, arguments[0]) ||
         fail(error, "cannot write %s: it is the trace being read", path));
    interruption_defer(remove_and_end);
    done = done && output_file_begin(&output, path, overwrite, error) &&
           write_all(kind, &shown, arguments, error) && output_file_publish(&output, error);
    output_file_discard(&output);
    if (done) {
        render_remarks(&shown.outcome.said, REMARK_WARNING);
    }
    return reporting_end(&shown, done, error);
}
