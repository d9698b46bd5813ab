/* The manual's examples run against an installation, and its generated parts are current. */
#include "tests/support/support.h"

#include <glob.h>
#include <stdlib.h>

#define TREE "'" SOURCE_DIR "'"

static void examples_run(void **state) {
    (void)state;
    run_ok("cmake --install '" BUILD_DIR "' --prefix \"$PWD/prefix\" && prefix/bin/warplog record "
           "-o example.db warplog-sample-arena --steps 20");
    /* Status 1 is what a failed gate or a sample that runs out of memory is meant to give. */
    write_file("start.sh",
               "prefix=$PWD/../prefix\n"
               "export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib\n"
               "warplog() { \"$prefix/bin/warplog\" \"$@\" || [ $? = 1 ]; }\n"
               "ln -s " TREE "/samples ../example.db . && ln -s '" BUILD_DIR "' build\n");
    glob_t pages;
    assert_int_equal(glob(SOURCE_DIR "/{README.md,docs/*.md}", GLOB_BRACE, NULL, &pages), 0);
    assert_true(pages.gl_pathc > 1);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        run_ok("mkdir %zu && cd %zu && awk -f " TREE "/tests/install/examples.awk '%s' | "
               "cat ../start.sh - > page.sh && bash -e -o pipefail page.sh",
               i, i, pages.gl_pathv[i]);
    }
    globfree(&pages);
}

static void links_lead_to_files(void **state) {
    (void)state;
    assert_string_equal(
        run_ok("cd " TREE
               " && grep -oE '\\]\\([^)#:]+[)#]' README.md docs/*.md | sed 's/:](/ /; s/.$//' | "
               "while read -r page link; do test -e \"$(dirname $page)/$link\" || echo $page "
               "$link; done"),
        "");
}

static void generated_pages_are_current(void **state) {
    (void)state;
    assert_string_equal(run_command("cd " TREE
                                    " && scripts/docs/reports.sh | diff docs/reports.md - && "
                                    "scripts/docs/manual.sh | diff share/man/man1/warplog.1 - || "
                                    "echo 'bring them up to date with ./run docs'")
                            .out,
                        "");
}

static const char *complete(const char *words) {
    return run_ok(
        "bash -c 'source \"$0\"; COMP_WORDS=(warplog %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
        "_warplog; echo \"${COMPREPLY[*]}\"' " TREE "/share/bash-completion/completions/warplog",
        words);
}

static void bash_completes_commands_reports_and_options(void **state) {
    (void)state;
    assert_string_equal(complete("re"), "record report\n");
    assert_string_equal(complete("report gr"), "graph graph-nodes\n");
    assert_string_equal(complete("report stages t.db --sk"), "--skip-runs\n");
    assert_string_equal(complete("check --format j"), "json junit\n");
    assert_string_equal(complete("record -- warplog-sample-ar"), "warplog-sample-arena\n");
}

static void completion_runs_nothing_that_a_report_says(void **state) {
    (void)state;
    write_file("mine.lua",
               "return { summary = 'a\\n$(touch ran)\\n', columns = {{name='v'}}, run = print }");
    setenv("WARPLOG_REPORT_PATH", ".", true);
    const char *names = complete("report min");
    unsetenv("WARPLOG_REPORT_PATH");
    assert_string_equal(run_ok("ls"), "mine.lua\n");
    assert_string_equal(names, "mine\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(examples_run),
        SCRATCH_TEST(links_lead_to_files),
        SCRATCH_TEST(generated_pages_are_current),
        SCRATCH_TEST(bash_completes_commands_reports_and_options),
        SCRATCH_TEST(completion_runs_nothing_that_a_report_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
