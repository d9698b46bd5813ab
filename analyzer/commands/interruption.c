#include "analyzer/commands/interruption.h"

#include "base/array.h"

static volatile sig_atomic_t caught_signal;
static void (*volatile listener)(void);

static void catch_signal(int number) {
    caught_signal = number;
    (void)signal(number, SIG_DFL); /* a second one ends even a command that is stuck */
    if (listener != NULL) {
        listener();
    }
}

const volatile sig_atomic_t *interruption_defer(void (*notify)(void)) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    listener = notify;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (signal(endings[i], catch_signal) == SIG_IGN) {
            (void)signal(endings[i], SIG_IGN);
        }
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    return &caught_signal;
}

void interruption_deliver(void) {
    if (caught_signal != 0) {
        (void)signal(caught_signal, SIG_DFL);
        (void)raise(caught_signal);
    }
}
