/* Programs for the recorder's tests to run: `PROGRAM SCENARIO [ARGUMENT…]`. */
#ifndef WARPLOG_TESTS_RECORDER_PROGRAMS_SCENARIO_H
#define WARPLOG_TESTS_RECORDER_PROGRAMS_SCENARIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

#define SCENARIO(function)                                                                         \
    { #function, function }

/* Each program defines this list, and ends it with {0}. */
extern const scenario scenarios[];
/* What followed the scenario's name. */
extern char **scenario_arguments;

/* Ends the program with status 99 unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : expectation_failed(#condition, __LINE__))
_Noreturn void expectation_failed(const char *condition, int line);

/* Runs `work` on that many threads, giving each its number, and waits for them. */
void on_threads(int count, void (*work)(int number));
/* Runs `work` in a child, and expects it to end well. */
void in_child(void (*work)(void));
/* Runs a shell command, and expects it to succeed. */
void shell(const char *command);

#endif
