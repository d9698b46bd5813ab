/* Copies a finished trace into either layout. */
#ifndef WARPLOG_STORE_CONVERT_H
#define WARPLOG_STORE_CONVERT_H

#include "base/failure.h"

#include <signal.h>

typedef struct {
    bool packed, overwrite;
    const volatile sig_atomic_t *interrupted; /* unless NULL, the copy fails once this is set */
} conversion;

/* Tables and views that a user added are kept. `output` may be `path` itself. */
bool store_convert(const char *path, const char *output, conversion how, failure *error);

#endif
