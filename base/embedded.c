#include "base/embedded.h"

#include <string.h>

const embedded_file *embedded_find(const embedded_file *files, const char *name) {
    for (; files->name != NULL; files++) {
        if (strcmp(files->name, name) == 0) {
            return files;
        }
    }
    return NULL;
}
