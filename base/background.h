/* Runs one job at a time on a thread of its own. All zero has no thread yet.
 *
 *     background_start(&helper, compress, buffer);
 *     ...other work, which leaves `buffer` alone...
 *     background_wait(&helper);
 *     background_free(&helper);
 */
#ifndef WARPLOG_BASE_BACKGROUND_H
#define WARPLOG_BASE_BACKGROUND_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    bool has_thread, is_busy;
    pthread_t thread;
    sem_t started, finished;
    void (*job)(void *context);
    void *context;
} background;

/* Waits for the previous job first. Where no thread can be started, the job runs at once. */
void background_start(background *helper, void (*job)(void *context), void *context);
void background_wait(background *helper);
void background_free(background *helper);

#endif
