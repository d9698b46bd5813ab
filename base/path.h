#ifndef WARPLOG_BASE_PATH_H
#define WARPLOG_BASE_PATH_H

#include "base/failure.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Expands an output name: %p is `pid`, %h the host, %q{VAR} an environment variable, %% a percent
 * sign, and %n the lowest number from 1 that names no existing file. */
bool path_expand(const char *pattern, pid_t pid, char path[PATH_MAX], failure *error);

/* snprintf for paths, failing where the result does not fit. */
bool path_format(char path[PATH_MAX], failure *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Names a file that goes with `original`. False where no file could have so long a name. */
bool path_beside(char path[PATH_MAX], const char *original, const char *suffix);

static inline bool path_is_same_file(const char *path, const char *other_path) {
    struct stat files[2];
    return stat(path, &files[0]) == 0 && stat(other_path, &files[1]) == 0 &&
           files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
}

/* Fails unless `path` is a regular file that can be read and is not empty. */
bool path_check_input(const char *path, struct stat *file, failure *error);

/* Whether the folder that holds `path` is on a network or cluster file system, where shared
 * mappings and locks can't be trusted. */
bool path_is_on_network(const char *path);

#endif
