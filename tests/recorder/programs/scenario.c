#include "tests/recorder/programs/scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char **scenario_arguments;

void expectation_failed(const char *condition, int line) {
    fprintf(stderr, "line %d expected %s\n", line, condition);
    _exit(99);
}

typedef struct {
    pthread_t thread;
    int number;
    void (*work)(int number);
} worker;

static void *run_worker(void *argument) {
    const worker *self = argument;
    self->work(self->number);
    return NULL;
}

void on_threads(int count, void (*work)(int number)) {
    worker *workers = calloc((size_t)count, sizeof *workers);
    EXPECT(workers != NULL);
    for (int i = 0; i < count; i++) {
        workers[i].number = i;
        workers[i].work = work;
        EXPECT(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    free(workers);
}

void in_child(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

void shell(const char *command) {
    EXPECT(system(command) == 0);
}

int main(int count, char **arguments) {
    EXPECT(count >= 2);
    scenario_arguments = arguments + 2;
    const scenario *chosen = scenarios;
    while (chosen->name != NULL && strcmp(chosen->name, arguments[1]) != 0) {
        chosen++;
    }
    EXPECT(chosen->name != NULL);
    chosen->run();
    return 0;
}
