/* Each way of getting warplog, ending in a sample that is built outside the checkout and recorded.
 * Those that package or rebuild the project run only with WARPLOG_TEST_PACKAGES set. */
#include "tests/support/support.h"

#include <stdlib.h>

#define SAMPLE "warplog-sample-image-pipeline"
#define CMAKE "cmake -DCMAKE_C_COMPILER='" COMPILER "' "

static void only_when_asked(void) {
    if (getenv("WARPLOG_TEST_PACKAGES") == NULL) {
        skip();
    }
}

/* Nothing may depend on where it was first installed. */
static void install_and_move(const char *prefix) {
    run_ok("cmake --install '" BUILD_DIR "' --prefix \"$PWD/first\" && mv first '%s'", prefix);
}

/* Records the sample with the prefix's own `warplog`, and reports with it. */
static void check_recording(const char *prefix, const char *sample) {
    run_ok("env -i '%s/bin/warplog' record -o t.db -- %s --frames 3", prefix, sample);
    assert_sql("t.db", "SELECT name, count(*) FROM pipeline_runs", "edge detection|3");
    assert_contains(run_ok("env -i '%s/bin/warplog' report arena t.db", prefix), "scratch");
    assert_string_equal(run_ok("ldd %s | grep -cF \"$PWD/%s/lib/\"", sample, prefix), "1\n");
}

static void check_with_find_package(const char *prefix) {
    run_ok("cp -r '%s/share/doc/warplog/samples/image_pipeline' . && " CMAKE
           "-S image_pipeline -B out -DCMAKE_PREFIX_PATH=\"$PWD/%s\" && cmake --build out",
           prefix, prefix);
    check_recording(prefix, "out/" SAMPLE);
}

static void compile_with_pkg_config(const char *sources) {
    run_ok("export PKG_CONFIG_PATH=\"$PWD/prefix/lib/pkgconfig\" && '" COMPILER
           "' -pthread %s -o program $(pkg-config --cflags --libs warplog) "
           "-Wl,-rpath,$(pkg-config --variable=libdir warplog)",
           sources);
}

static void find_package_uses_a_moved_installation(void **state) {
    (void)state;
    install_and_move("moved à côté");
    check_with_find_package("moved à côté");
}

static void pkg_config_uses_a_moved_installation(void **state) {
    (void)state;
    install_and_move("prefix");
    compile_with_pkg_config("prefix/share/doc/warplog/samples/image_pipeline/*.c");
    check_recording("prefix", "./program");
}

static void the_installed_library_finds_its_own_collector(void **state) {
    (void)state;
    install_and_move("prefix");
    write_file("main.c", "#include <warplog.h>\n"
                         "int main(void) {\n"
                         "    int status = warplog_open(\"t.db\", NULL);\n"
                         "    warplog_counter(warplog_intern(\"answer\"), 42);\n"
                         "    return status != 0 || warplog_close() != 0;\n"
                         "}\n");
    compile_with_pkg_config("main.c");
    run_ok("env -i ./program");
    assert_sql("t.db", "SELECT name, value FROM counters", "answer|42");
    run_ok("rm -r t.db prefix/libexec && ! ./program");
}

static void only_the_interface_is_exported(void **state) {
    (void)state;
    install_and_move("prefix");
    const char *symbols = "find prefix -name '*.so*' -type f | xargs nm -D --defined-only "
                          "--format=posix | awk '$2 ~ /^[B-Za-z]$/ { print $1 }'";
    assert_contains(run_ok("%s", symbols), "warplog_arena_alloc");
    assert_string_equal(
        run_command("%s | grep -vE '^(warplog_|InitializeInjection|sqlite3_[a-z]+_init$)'", symbols)
            .out,
        "");
}

static void the_installation_is_complete_and_stands_alone(void **state) {
    (void)state;
    install_and_move("prefix");
    const char *list = "find lib libexec share -type f ! -name '*.pyc' 2>/dev/null";
    assert_string_equal(run_ok("(cd '" BUILD_DIR "' && %s) | while read -r file; do "
                               "test -f \"prefix/$file\" || echo \"$file\"; done",
                               list),
                        "");
    assert_string_equal(run_command("find prefix -type f | xargs readelf -d 2>/dev/null | "
                                    "cat - prefix/lib/cmake/warplog/* prefix/lib/pkgconfig/* | "
                                    "grep -F -e '" BUILD_DIR "' -e '" SOURCE_DIR
                                    "/recorder' -e /first/")
                            .out,
                        "");
    /* The recorded program takes on no library but the C library. */
    assert_string_equal(
        run_command("readelf -d prefix/lib/libwarplog.so | grep NEEDED | "
                    "grep -vE '\\[(libc|libm|libdl|librt|libpthread|ld-linux.*)\\.so'")
            .out,
        "");
}

static void the_tarball_works_where_it_is_unpacked(void **state) {
    (void)state;
    only_when_asked();
    run_ok("cpack --config '" BUILD_DIR "/CPackConfig.cmake' -G TGZ && mkdir prefix && "
           "tar -xf warplog-*.tar.gz -C prefix --strip-components=1");
    check_with_find_package("prefix");
}

static void the_debian_package_names_its_dependencies_and_works(void **state) {
    (void)state;
    only_when_asked();
    run_ok("cpack --config '" BUILD_DIR "/CPackConfig.cmake' -G DEB && "
           "dpkg-deb --extract warplog_*.deb root");
    const char *dependencies = run_ok("dpkg-deb --field warplog_*.deb Depends");
    assert_contains(dependencies, "libsqlite3-0");
    assert_contains(dependencies, "liblua5.4-0");
    check_with_find_package("root/usr");
}

/* The repository is made from the working tree, so that uncommitted changes are tested too. */
static void fetch_content_builds_it_inside_another_project(void **state) {
    (void)state;
    only_when_asked();
    run_ok("git init -q -b main origin && git -C origin --work-tree='" SOURCE_DIR "' add -A && "
           "git -C origin -c user.name=test -c user.email=test@localhost commit -qm tree");
    run_ok("cp -r '" SOURCE_DIR "/tests/install/fetching' user && "
           "cp -r '" SOURCE_DIR "/samples/image_pipeline' user && " CMAKE
           "-S user -B out -DURL=\"file://$PWD/origin\" && cmake --build out --parallel $(nproc)");
    check_recording("out/_deps/warplog-build", "out/image_pipeline/" SAMPLE);
    run_ok(
        "test ! -e out/_deps/warplog-build/tests && ! grep BUILD_TYPE.*Release out/CMakeCache.txt");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(find_package_uses_a_moved_installation),
        SCRATCH_TEST(pkg_config_uses_a_moved_installation),
        SCRATCH_TEST(the_installed_library_finds_its_own_collector),
        SCRATCH_TEST(only_the_interface_is_exported),
        SCRATCH_TEST(the_installation_is_complete_and_stands_alone),
        SCRATCH_TEST(the_tarball_works_where_it_is_unpacked),
        SCRATCH_TEST(the_debian_package_names_its_dependencies_and_works),
        SCRATCH_TEST(fetch_content_builds_it_inside_another_project),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
