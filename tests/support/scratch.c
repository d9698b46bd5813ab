/* Scratch folders, files and commands. */
#include "tests/support/support.h"

#include "base/array.h"
#include "base/path.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch_root[PATH_MAX];
static ARRAY(char *) texts;
static bool is_one_layout_only;

void test_failed(const char *file, int line, const char *message) {
    _assert_true(0, message, file, line);
    abort();
}

static const char *format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

static const char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0 || !array_push(&texts, text)) {
        abort();
    }
    return text;
}

#define FORMAT_ARGUMENTS(text, format)                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *const text = format_list(format, arguments);                                       \
    va_end(arguments)

const char *format_text(const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    return text;
}

int enter_scratch(void **state) {
    (void)state;
    const char *path = getenv("PATH");
    if (path != NULL && strstr(path, BUILD_DIR "/bin:") != path) {
        setenv("PATH", format_text("%s/bin:%s/tests/bin:%s", BUILD_DIR, BUILD_DIR, path), 1);
    }
    is_one_layout_only = false;
    unsetenv("WARPLOG_REPORT_PATH");
    snprintf(scratch_root, sizeof scratch_root, "%s/warplog-test-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (mkdtemp(scratch_root) == NULL || chdir(scratch_root) != 0) {
        return -1;
    }
    /* A level down, so that captured output is not among the test's own files. */
    return mkdir("work", 0777) == 0 ? chdir("work") : -1;
}

const char *scratch_path(void) {
    return scratch_root;
}

void one_layout_only(void) {
    is_one_layout_only = true;
}

bool uses_both_layouts(void) {
    return !is_one_layout_only;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

int leave_scratch(void **state) {
    (void)state;
    for (size_t i = 0; i < texts.count; i++) {
        free(texts.items[i]);
    }
    array_free(&texts);
    return chdir("/") == 0 ? nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

const char *read_file(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        fail_msg("cannot read %s", path);
    }
    char *contents = NULL;
    size_t capacity = 0;
    const char *text =
        getdelim(&contents, &capacity, '\0', file) > 0 ? format_text("%s", contents) : "";
    free(contents);
    fclose(file);
    return text;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wbe");
    if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0) {
        fail_msg("cannot write %s", path);
    }
}

const char *test_data(const char *name) {
    const char *folder = getenv("WARPLOG_TEST_DATA");
    const char *path = format_text("%s/%s", folder ? folder : SOURCE_DIR "/../shared/traces", name);
    if (access(path, R_OK) != 0) {
        skip();
    }
    return path;
}

command_result run_command(const char *format, ...) {
    FORMAT_ARGUMENTS(command, format);
    const char *out = format_text("%s/stdout", scratch_root);
    const char *err = format_text("%s/stderr", scratch_root);
    int status = system(format_text("exec >'%s' 2>'%s' </dev/null; %s", out, err, command));
    return (command_result){
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .out = read_file(out),
        .err = read_file(err),
    };
}

const char *run_ok(const char *format, ...) {
    FORMAT_ARGUMENTS(command, format);
    command_result result = run_command("%s", command);
    if (result.status != 0) {
        fail_msg("`%s` exited with %d:\n%s", command, result.status, result.err);
    }
    return result.out;
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part) == NULL) {
        test_failed(file, line, format_text("\"%s\" is not in:\n%s", part, text));
    }
}

void check_error(const char *command, const char *part, const char *file, int line) {
    command_result result = run_command("%s", command);
    const char *newline = strchr(result.err, '\n');
    if (result.status != 2 || result.out[0] != '\0' || newline == NULL || newline[1] != '\0') {
        test_failed(file, line,
                    format_text("`%s` should give one error and status 2, but gave %d:\n%s%s",
                                command, result.status, result.out, result.err));
    }
    check_contains(result.err, part, file, line);
}

void need_program(const char *name) {
    if (run_command("command -v '%s'", name).status != 0) {
        skip();
    }
}
