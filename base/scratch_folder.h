/* A private folder in $TMPDIR that goes away with this process, even under `kill -9`: a shell that
 * waits on a pipe removes it when the pipe closes. All zero is no folder. */
#ifndef WARPLOG_BASE_SCRATCH_FOLDER_H
#define WARPLOG_BASE_SCRATCH_FOLDER_H

#include "base/failure.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char path[PATH_MAX];
    pid_t sweeper;
    int lifeline; /* the pipe's write end, while there is a sweeper */
} scratch_folder;

bool scratch_folder_create(scratch_folder *folder, failure *error);
/* Removes the folder and all in it. Safe after a failed create, and twice. */
void scratch_folder_remove(scratch_folder *folder);

#endif
