#include "base/parallel.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void (*work)(void *context, int number);
    void *context;
    pthread_t thread;
    int number;
    bool has_thread;
} task;

static void *run_task(void *argument) {
    const task *own = argument;
    own->work(own->context, own->number);
    return NULL;
}

void run_in_parallel(int count, void (*work)(void *context, int number), void *context) {
    task tasks[PARALLEL_LIMIT];
    for (int i = 0; i < count; i++) {
        tasks[i] = (task){.work = work, .context = context, .number = i};
        tasks[i].has_thread =
            i > 0 && pthread_create(&tasks[i].thread, NULL, run_task, &tasks[i]) == 0;
    }
    for (int i = 0; i < count; i++) {
        if (tasks[i].has_thread) {
            pthread_join(tasks[i].thread, NULL);
        } else {
            run_task(&tasks[i]);
        }
    }
}
