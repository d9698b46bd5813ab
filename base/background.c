#include "base/background.h"

#include "base/signals.h"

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

static bool start_thread(background *helper) {
    sem_init(&helper->started, 0, 0);
    sem_init(&helper->finished, 0, 0);
    return start_thread_without_signals(&helper->thread, serve, helper);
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
