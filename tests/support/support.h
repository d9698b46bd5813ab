/* What every test uses. A SCRATCH_TEST runs in an empty folder of its own, with the build's
 * programs on its PATH. Returned strings live until the test ends.
 *
 * Tables are compared as text: "|" between columns, a newline between rows, NULL as "null", and
 * reals to 9 significant digits.
 *
 *     run_ok("warplog record -o t.db -- some_program");
 *     assert_sql("t.db", "SELECT name, depth FROM ranges ORDER BY start_ns", "outer|0\ninner|1");
 *     assert_report("ranges t.db", "SELECT count FROM report WHERE name = 'inner'", "1");
 */
#ifndef WARPLOG_TESTS_SUPPORT_SUPPORT_H
#define WARPLOG_TESTS_SUPPORT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* base/failure.h has the name; tests use fail_msg. */
#undef fail
#undef fail_msg
#define fail_msg(...) test_failed(__FILE__, __LINE__, format_text(__VA_ARGS__))
#include "base/failure.h"

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

int enter_scratch(void **state);
int leave_scratch(void **state);
/* The folder above the test's own, for files that the test should not see. */
const char *scratch_path(void);
_Noreturn void test_failed(const char *file, int line, const char *message);

const char *format_text(const char *format, ...) PRINTF_LIKE;
const char *read_file(const char *path);
void write_file(const char *path, const char *text);
/* The path of a real recording under WARPLOG_TEST_DATA. Skips the test where there is none. */
const char *test_data(const char *name);

typedef struct {
    int status; /* as a shell reports it */
    const char *out, *err;
} command_result;

/* Each takes a shell command. run_ok expects status 0 and returns stdout. */
command_result run_command(const char *format, ...) PRINTF_LIKE;
const char *run_ok(const char *format, ...) PRINTF_LIKE;
/* Skips the test where that program was not built or installed. */
void need_program(const char *name);

/* Both of these repeat themselves on a twin of each finished trace in the other layout, and fail
 * unless the results are equal. SQL that writes, or asks about the file itself, runs once. */

/* Reads a database with SQLite and the packed tables' module, as any other client would. */
const char *query(const char *path, const char *sql);
/* Runs `warplog report ARGUMENTS --format json`, then `sql` on its tables `report` and `warnings`.
 */
const char *query_report(const char *arguments, const char *sql);
/* The same for `warplog ARGUMENTS`. */
const char *query_command(const char *arguments, const char *sql);
/* For the rest of a test that damages a trace on purpose. */
void one_layout_only(void);
bool uses_both_layouts(void);

void check_contains(const char *text, const char *part, const char *file, int line);
void check_error(const char *command, const char *part, const char *file, int line);

#define assert_sql(path, sql, expected) assert_string_equal(query((path), (sql)), (expected))
#define assert_report(arguments, sql, expected)                                                    \
    assert_string_equal(query_report((arguments), (sql)), (expected))
#define assert_command(arguments, sql, expected)                                                   \
    assert_string_equal(query_command((arguments), (sql)), (expected))
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
/* The command exits with status 2, printing no result and one line that contains `part`. */
#define assert_error(command, part) check_error((command), (part), __FILE__, __LINE__)
/* For calls that take `&error`. */
#define assert_succeeds(call, error)                                                               \
    ((call) ? (void)0 : test_failed(__FILE__, __LINE__, (error).message))

#endif
