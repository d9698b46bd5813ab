#include "recorder/library/library.h"

#include <stdio.h>
#include <unistd.h>

/* setenv frees the list that another thread's getenv may be reading. This makes a new list, and
 * leaves the old one alone. */
void environment_set(const char *variable, const char *value) {
    size_t count = 0;
    while (environ != NULL && environ[count] != NULL) {
        count++;
    }
    size_t length = strlen(variable);
    size_t list_bytes = (count + 2) * sizeof(char *);
    size_t entry_bytes = value ? length + strlen(value) + 2 : 0;
    region memory = {0};
    if (!region_reserve(&memory, list_bytes + entry_bytes)) {
        return;
    }
    char **list = memory.bytes;
    char **next = list;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], variable, length) != 0 || environ[i][length] != '=') {
            *next++ = environ[i];
        }
    }
    if (value != NULL) {
        *next = (char *)memory.bytes + list_bytes;
        snprintf(*next, entry_bytes, "%s=%s", variable, value);
    }
    __atomic_store_n(&environ, list, __ATOMIC_RELEASE);
}
