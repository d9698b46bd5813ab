#include "base/path.h"

#include "base/array.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

bool path_format(char path[PATH_MAX], failure *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) || fail_errno(error, ENAMETOOLONG, "%.80s…", path);
}

bool path_beside(char path[PATH_MAX], const char *original, const char *suffix) {
    return path_format(path, &(failure){0}, "%s%s", original, suffix);
}

/* Reads the field that `*cursor` points at, just after its percent sign, and moves past it. */
static bool expand_field(const char **cursor, pid_t pid, int number, char value[PATH_MAX],
                         failure *error) {
    const char *field = (*cursor)++;
    switch (*field) {
    case '%':
        return path_format(value, error, "%%");
    case 'p':
        return path_format(value, error, "%d", (int)pid);
    case 'n':
        return path_format(value, error, "%d", number);
    case 'h':
        return gethostname(value, PATH_MAX) == 0 ||
               fail_errno(error, errno, "no host name for %%h");
    default:
        break;
    }
    const char *end = strchr(field, '}');
    if (strncmp(field, "q{", 2) != 0 || end == NULL) {
        return fail_errno(error, EINVAL,
                          "an output name may hold %%p, %%h, %%n, %%q{VAR} and %%%%, "
                          "but not %%%.1s",
                          field);
    }
    *cursor = end + 1;
    char variable[PATH_MAX];
    if (!path_format(variable, error, "%.*s", (int)(end - field - 2), field + 2)) {
        return false;
    }
    const char *setting = getenv(variable);
    if (setting == NULL) {
        return fail_errno(error, EINVAL, "the output name needs $%s, which is not set", variable);
    }
    return path_format(value, error, "%s", setting);
}

static bool expand_once(const char *pattern, pid_t pid, int number, char path[PATH_MAX],
                        bool *numbered, failure *error) {
    size_t length = 0;
    for (const char *cursor = pattern; *cursor != '\0';) {
        char value[PATH_MAX];
        value[0] = *cursor++;
        value[1] = '\0';
        if (value[0] == '%') {
            *numbered |= *cursor == 'n';
            if (!expand_field(&cursor, pid, number, value, error)) {
                return false;
            }
        }
        size_t added = strlen(value);
        if (length + added >= PATH_MAX) {
            return fail_errno(error, ENAMETOOLONG, "%.80s…", pattern);
        }
        memcpy(path + length, value, added);
        length += added;
    }
    path[length] = '\0';
    return length > 0 || fail_errno(error, EINVAL, "the output name is empty");
}

bool path_expand(const char *pattern, pid_t pid, char path[PATH_MAX], failure *error) {
    for (int number = 1;; number++) {
        bool numbered = false;
        struct stat existing;
        if (!expand_once(pattern, pid, number, path, &numbered, error)) {
            return false;
        }
        if (!numbered || lstat(path, &existing) != 0) {
            return true;
        }
    }
}

bool path_check_input(const char *path, struct stat *file, failure *error) {
    if (stat(path, file) != 0 || access(path, R_OK) != 0) {
        return fail_errno(error, errno, "cannot open %s", path);
    }
    if (!S_ISREG(file->st_mode)) {
        return fail(error, "%s is not a regular file", path);
    }
    return file->st_size > 0 || fail(error, "%s is empty", path);
}

bool path_is_on_network(const char *path) {
    static const uint32_t network_types[] = {
        0x00006969, /* NFS */
        0xFF534D42, /* CIFS */
        0xFE534D42, /* SMB2 */
        0x0BD00BD0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00C36400, /* Ceph */
        0xAAD7AAEA, /* PanFS */
        0x18031977, /* WekaFS */
        0x5346414F, /* AFS */
        0x01021997, /* 9P, as in WSL */
        0x65735546, /* FUSE: sshfs, object stores */
    };
    char folder[PATH_MAX];
    struct statfs system;
    snprintf(folder, sizeof folder, "%s", path);
    if (statfs(dirname(folder), &system) != 0) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(network_types); i++) {
        if ((uint32_t)system.f_type == network_types[i]) {
            return true;
        }
    }
    return false;
}
