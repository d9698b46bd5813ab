#include "analyzer/trace/input.h"

#include "analyzer/import/import.h"
#include "base/path.h"
#include "recorder/collector/recovery.h"

static bool import_to_scratch(const char *path, trace_input *input, failure *error) {
    input->is_temporary = true;
    if (scratch_folder_create(&input->scratch, error) &&
        path_format(input->path, error, "%s/trace.db", input->scratch.path) &&
        import_file(path, input->path, (import_options){.packed = true}, error)) {
        return true;
    }
    trace_input_release(input);
    return false;
}

bool trace_input_prepare(const char *path, trace_input *input, failure *error) {
    *input = (trace_input){0};
    if (import_recognises(path)) {
        return import_to_scratch(path, input, error);
    }
    return recovery_catch_up(path, &input->caveat, error) &&
           path_format(input->path, error, "%s", path);
}

void trace_input_release(trace_input *input) {
    scratch_folder_remove(&input->scratch);
}
