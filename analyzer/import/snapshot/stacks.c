#include "analyzer/import/snapshot/stacks.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_LINE_BYTES = 1024,
    MAX_LINES = 256
};

/* The stack starts at the innermost frame of the highest role. */
typedef enum {
    ROLE_ALLOCATOR,
    ROLE_NATIVE,
    ROLE_OPERATOR,
    ROLE_PYTORCH, /* this and what follows are the frames worth keeping */
    ROLE_LIBRARY,
    ROLE_OWNER,
    ROLE_COUNT
} frame_role;

static bool is_python(const char *file) {
    const char *extension = strrchr(file, '.');
    /* Also <string>, <stdin>, <eval_with_key>.4 and notebook cells. */
    return (extension != NULL && strcmp(extension, ".py") == 0) || file[0] == '<' ||
           strstr(file, "/ipykernel_") != NULL;
}

static frame_role python_role(const char *file, const char *function) {
    bool is_installed = strstr(file, "-packages/") || strstr(file, "/lib/python");
    if (strstr(file, "/torch/optim/") != NULL) {
        return ROLE_OWNER;
    }
    if (strstr(file, "/torch/") != NULL) {
        return ROLE_PYTORCH;
    }
    /* A model that comes from an installed package is still the model. */
    return !is_installed || strcmp(function, "forward") == 0 || strcmp(function, "backward") == 0
               ? ROLE_OWNER
               : ROLE_LIBRARY;
}

static frame_role native_role(const char *function) {
    const char *method = strrchr(function, ':');
    method = method ? method + 1 : function;
    if (strcmp(method, "apply") == 0 && strstr(function, "torch::autograd::") &&
        (strstr(function, "Backward") || strstr(function, "AccumulateGrad") ||
         strstr(function, "CopySlices") || strstr(function, "CppNode"))) {
        return ROLE_OWNER;
    }
    if (strstr(function, "unwind") || strstr(function, "::gather") ||
        strstr(function, "CachingAllocator")) {
        return ROLE_ALLOCATOR;
    }
    return strstr(function, "at::_ops::") == function && !strstr(function, "::empty")
               ? ROLE_OPERATOR
               : ROLE_NATIVE;
}

static void drop_parameters(char *function) {
    char *open = strchr(function, '(');
    while (open != NULL && strncmp(open, "(anonymous namespace)", 21) == 0) {
        open = strchr(open + 1, '(');
    }
    if (open != NULL && open != function) {
        *open = '\0';
    }
}

/* Returns the number of the frame's line times ROLE_COUNT, plus its role; or -1. */
static int64_t describe(stack_namer *namer, pickle_value frame) {
    char file[MAX_LINE_BYTES / 2], function[MAX_LINE_BYTES / 4], line[MAX_LINE_BYTES];
    snprintf(file, sizeof file, "%.*s", (int)sizeof file - 1,
             pickle_get_text(namer->data, frame, "filename"));
    snprintf(function, sizeof function, "%.*s", (int)sizeof function - 1,
             pickle_get_text(namer->data, frame, "name"));
    int64_t number = pickle_get_integer(namer->data, frame, "line");
    frame_role role = ROLE_NATIVE;
    if (is_python(file)) {
        role = python_role(file, function);
    } else {
        drop_parameters(function);
        role = native_role(function);
    }
    if (number > 0) {
        snprintf(line, sizeof line, "%s:%lld %s", file, (long long)number, function);
    } else {
        snprintf(line, sizeof line, "%s", function);
    }
    for (char *end = line; (end = strchr(end, '\n'));) {
        *end = ' ';
    }
    number = dictionary_add(&namer->lines, line, strlen(line), NULL);
    return number < 0 ? -1 : number * ROLE_COUNT + role;
}

static bool describe_all(stack_namer *namer, pickle_list frames) {
    namer->current.count = 0;
    for (size_t i = 0; i < frames.count; i++) {
        int64_t *known = map_insert(&namer->frames, frames.items[i]);
        if (known != NULL && *known == 0) {
            *known = describe(namer, frames.items[i]) + 1;
        }
        if (known == NULL || *known == 0 || !array_push(&namer->current, *known - 1)) {
            return false;
        }
    }
    return true;
}

static bool compose(stack_namer *namer, stack_names *names) {
    const int64_t *frames = namer->current.items;
    size_t first = 0;
    for (size_t i = 1; i < namer->current.count; i++) {
        first = frames[i] % ROLE_COUNT > frames[first] % ROLE_COUNT ? i : first;
    }
    int64_t lowest = frames[first] % ROLE_COUNT >= ROLE_PYTORCH ? ROLE_PYTORCH : ROLE_ALLOCATOR;
    namer->text.count = 0;
    for (size_t i = first, lines = 0; i < namer->current.count && lines < MAX_LINES; i++) {
        if (frames[i] % ROLE_COUNT < lowest) {
            continue;
        }
        size_t length = 0;
        const char *line = dictionary_key(&namer->lines, (size_t)frames[i] / ROLE_COUNT, &length);
        if (!array_reserve(&namer->text, namer->text.count + length + 1)) {
            return false;
        }
        *(char *)mempcpy(namer->text.items + namer->text.count, line, length) = '\n';
        namer->text.count += length + 1;
        if (lines++ == 0) {
            names->tag = store_name_bytes(namer->trace, line, length);
        }
    }
    names->stack = store_name_bytes(namer->trace, namer->text.items, namer->text.count - 1);
    return true;
}

bool stack_namer_name(stack_namer *namer, pickle_value frames, stack_names *names) {
    *names = (stack_names){CELL_NULL, CELL_NULL};
    pickle_list list = pickle_items(namer->data, frames);
    if (list.count == 0) {
        return true;
    }
    int64_t *known = map_insert(&namer->lists, frames);
    if (known == NULL) {
        return false;
    }
    if (*known != 0) {
        *names = (stack_names){*known >> 32, *known & UINT32_MAX};
        return true;
    }
    if (!describe_all(namer, list) || !compose(namer, names)) {
        return false;
    }
    *known = names->tag << 32 | names->stack;
    return true;
}

void stack_namer_free(stack_namer *namer) {
    map_free(&namer->lists);
    map_free(&namer->frames);
    dictionary_free(&namer->lines);
    array_free(&namer->current);
    array_free(&namer->text);
}
