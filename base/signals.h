#ifndef WARPLOG_BASE_SIGNALS_H
#define WARPLOG_BASE_SIGNALS_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* On the calling thread. Returns the mask for restore_signals. */
static inline sigset_t block_all_signals(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

static inline void restore_signals(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* Starts a thread that takes no signal, so that handlers still run on the program's own. */
static inline bool start_thread_without_signals(pthread_t *thread, void *(*run)(void *),
                                                void *argument) {
    sigset_t before = block_all_signals();
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    restore_signals(&before);
    return started;
}

#endif
