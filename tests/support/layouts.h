/* Twins of traces in the other layout, on which queries.c repeats every query and report. */
#ifndef WARPLOG_TESTS_SUPPORT_LAYOUTS_H
#define WARPLOG_TESTS_SUPPORT_LAYOUTS_H

/* The path of the twin, which is made outside the test's own folder and has the same file name.
 * NULL unless `path` is a finished trace. */
const char *twin_of_trace(const char *path);

/* The arguments of a command, with a twin for each finished trace or importable file among them.
 * NULL if there is none. */
const char *twin_arguments(const char *arguments);

/* Puts the paths of the originals back into what a command printed about twins. */
const char *without_twin_paths(const char *text);

#endif
