/* Text from outside may be any bytes. Clean text is valid UTF-8 with no NUL. */
#ifndef WARPLOG_BASE_UTF8_H
#define WARPLOG_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

bool utf8_is_clean(const char *text, size_t length);
/* A copy to free, with U+FFFD for each byte that isn't clean. NULL when out of memory. */
char *utf8_repair(const char *text, size_t length);

#endif
