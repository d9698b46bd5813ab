/* The one way to return an error: a function takes a `failure *` last and returns false (or NULL)
 * after filling it in.
 *
 *     if (descriptor < 0) {
 *         return fail_errno(error, errno, "cannot open %s", path);
 *     }
 */
#ifndef WARPLOG_BASE_FAILURE_H
#define WARPLOG_BASE_FAILURE_H

#include <stdbool.h>

typedef struct {
    int code; /* an errno value, or 0 where none fits */
    char message[1024];
} failure;

/* Appends ": " and the text of `code` to the message unless `code` is 0. The arguments may point
 * into the failure's own message, which is how context is added. */
void failure_set(failure *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void failure_set_memory(failure *error);

/* Macros, so that compilers and analyzers see the false. */
#define fail(error, ...) (failure_set((error), 0, __VA_ARGS__), false)
#define fail_errno(error, code, ...) (failure_set((error), (code), __VA_ARGS__), false)
#define fail_memory(error) (failure_set_memory(error), false)

#endif
