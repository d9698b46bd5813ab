#include "base/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void failure_set(failure *error, int code, const char *format, ...) {
    failure fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    if (code != 0) {
        size_t used = strlen(fresh.message);
        snprintf(fresh.message + used, sizeof fresh.message - used, ": %s", strerror(code));
    }
    *error = fresh;
}

void failure_set_memory(failure *error) {
    *error = (failure){ENOMEM, "out of memory"};
}
