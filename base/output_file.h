/* An output that appears whole or not at all: it is written under a temporary name in the same
 * folder, then renamed. */
#ifndef WARPLOG_BASE_OUTPUT_FILE_H
#define WARPLOG_BASE_OUTPUT_FILE_H

#include "base/failure.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX];
    char temporary_path[PATH_MAX]; /* write here; empty once published or discarded */
    bool overwrite;
} output_file;

/* Creates the empty temporary file. Fails with EEXIST if `path` exists and may not be replaced. */
bool output_file_begin(output_file *file, const char *path, bool overwrite, failure *error);
bool output_file_publish(output_file *file, failure *error);
/* Does nothing once the file is published. */
void output_file_discard(output_file *file);

#endif
