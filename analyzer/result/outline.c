#include "analyzer/result/outline.h"

#include "analyzer/result/words.h"

#include <string.h>

int outline_find(const outline *shape, const char *name) {
    for (int i = 0; name != NULL && i < shape->count; i++) {
        if (strcmp(shape->columns[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

int outline_require(const outline *shape, const char *name, failure *error) {
    int found = outline_find(shape, name);
    if (found < 0) {
        suggestion guess = {.typed = name};
        for (int i = 0; i < shape->count; i++) {
            suggestion_consider(&guess, shape->columns[i].name);
        }
        failure_set(error, 0, "%s has no column '%s'%s", shape->name, name,
                    suggestion_phrase(&guess, "", "; --help lists its columns").text);
    }
    return found;
}
