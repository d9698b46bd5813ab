#include "base/background.h"

#include <signal.h>

static void take(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) { /* a signal came */
    }
}

static void *serve(void *argument) {
    background *helper = argument;
    for (take(&helper->started); helper->job != NULL; take(&helper->started)) {
        helper->job(helper->context);
        sem_post(&helper->finished);
    }
    return NULL;
}

/* With every signal blocked, so that handlers still run on the program's own threads. */
static bool start_thread(background *helper) {
    sem_init(&helper->started, 0, 0);
    sem_init(&helper->finished, 0, 0);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&helper->thread, NULL, serve, helper) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void background_start(background *helper, void (*job)(void *context), void *context) {
    background_wait(helper);
    helper->has_thread = helper->has_thread || start_thread(helper);
    if (!helper->has_thread) {
        job(context);
        return;
    }
    helper->job = job;
    helper->context = context;
    helper->is_busy = true;
    sem_post(&helper->started);
}

void background_wait(background *helper) {
    if (helper->is_busy) {
        take(&helper->finished);
        helper->is_busy = false;
    }
}

void background_free(background *helper) {
    if (helper->has_thread) {
        background_wait(helper);
        helper->job = NULL;
        sem_post(&helper->started);
        pthread_join(helper->thread, NULL);
    }
    *helper = (background){0};
}
