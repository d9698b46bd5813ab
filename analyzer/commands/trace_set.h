/* The traces of one side of a comparison, each named as a file or by its folder. */
#ifndef WARPLOG_ANALYZER_COMMANDS_TRACE_SET_H
#define WARPLOG_ANALYZER_COMMANDS_TRACE_SET_H

#include "base/array.h"
#include "base/failure.h"

typedef ARRAY(char *) trace_set;

/* Adds the file, or the folder's files in the order of their names. */
bool trace_set_add(trace_set *paths, const char *path, failure *error);
void trace_set_free(trace_set *paths);

#endif
