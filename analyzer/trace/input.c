#include "analyzer/trace/input.h"

#include "base/path.h"

#include <unistd.h>

bool trace_input_prepare(const char *path, trace_input *input, failure *error) {
    *input = (trace_input){0};
    return path_format(input->path, error, "%s", path);
}

void trace_input_release(trace_input *input) {
    if (input->is_temporary) {
        unlink(input->path);
    }
}
