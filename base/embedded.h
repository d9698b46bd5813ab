/* Files compiled into a program by `warplog_embed` (cmake/embed.cmake). */
#ifndef WARPLOG_BASE_EMBEDDED_H
#define WARPLOG_BASE_EMBEDDED_H

#include <stddef.h>

/* A list of these ends with a NULL name. */
typedef struct {
    const char *name; /* relative to the folder that was embedded */
    const char *text; /* followed by a NUL */
    size_t length;
} embedded_file;

/* Returns NULL when the list has no such file. */
const embedded_file *embedded_find(const embedded_file *files, const char *name);

#endif
