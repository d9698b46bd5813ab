/* Programs that misuse the library, or meet trouble while they record. */
#include "tests/recorder/programs/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <warplog.h>

static int open_trace(void) {
    warplog_options options = {.size = sizeof options, .packed = getenv("PACKED") != NULL};
    return warplog_open("t.db", &options);
}

static void count_to(long events) {
    static long value;
    warplog_name name = warplog_intern("count");
    errno = EDOM;
    for (long i = 0; i < events; i++) {
        warplog_counter(name, (double)value++);
    }
    EXPECT(errno == EDOM);
}

/* Each argument in turn is a number of events to record, "flush", or a shell command to run. */
static void steps(void) {
    for (char **step = scenario_arguments; *step != NULL; step++) {
        long events = strtol(*step, NULL, 10);
        if (events > 0) {
            count_to(events);
        } else if (strcmp(*step, "flush") == 0) {
            warplog_flush();
        } else {
            shell(*step);
        }
    }
}

static void ends_badly(void) {
    const char *how = scenario_arguments[0];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    warplog_stage_begin(0, warplog_intern("doomed"));
    count_to(3000);
    if (strcmp(how, "_exit") == 0) {
        _exit(7);
    } else if (strcmp(how, "exec") == 0) {
        execlp("sh", "sh", "-c", "sleep 0.15; exec hazard_scenarios steps 10", NULL);
    } else if (strcmp(how, "abort") == 0) {
        abort();
    } else if (strcmp(how, "SIGSEGV") == 0) {
        signal(SIGSEGV, SIG_DFL); /* not a sanitizer's handler */
        raise(SIGSEGV);
    } else if (strcmp(how, "Ctrl-C") == 0) {
        signal(SIGINT, SIG_DFL);
        kill(0, SIGINT);
    } else if (strcmp(how, "SIGTERM to the recorder") == 0) {
        kill(getppid(), SIGTERM);
    } else {
        signal(SIGTERM, SIG_IGN); /* so that it lives to send the second */
        kill(0, SIGTERM);
        kill(0, SIGKILL);
    }
    pause();
}

static void opens_then_ends_badly(void) {
    EXPECT(open_trace() == 0);
    ends_badly();
}

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number) {
    (void)number;
    interrupts++;
}

/* A signal that the recorder passes on comes before its answer to the flush. */
static void counts_interrupts(void) {
    signal(SIGINT, count_interrupt);
    usleep(1); /* ThreadSanitizer 14 can lose a signal that comes during a thread's first sleep */
    EXPECT(mkdir("ready", 0700) == 0);
    while (interrupts == 0) {
        usleep(1000);
    }
    EXPECT(warplog_flush() == 0);
    count_to(interrupts);
}

/* As a daemon does. The numbers are then reused for a file that the library must not touch. */
static void closes_descriptors(void) {
    count_to(1000);
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        close(descriptor);
    }
    for (int i = 0; i < 16; i++) {
        EXPECT(open("victim", O_RDWR | O_CREAT, 0600) >= 0);
    }
    count_to(49000);
    struct stat victim;
    EXPECT(warplog_flush() == 0 && stat("victim", &victim) == 0 && victim.st_size == 0);
}

static void runs_out_of_descriptors(void) {
    count_to(1);
    struct rlimit files;
    EXPECT(getrlimit(RLIMIT_NOFILE, &files) == 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    count_to(49999);
    EXPECT(warplog_flush() == 0);
    setrlimit(RLIMIT_NOFILE, &files);
}

/* The first argument is the largest file that it may write. */
static void limits_file_size(void) {
    rlim_t bytes = strtoul(scenario_arguments[0], NULL, 10);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
    count_to(50000);
}

static void count_at_the_edges(const char *name) {
    if (getenv("COUNT_AT_THE_EDGES") != NULL) {
        warplog_counter(warplog_intern(name), 1);
    }
}

__attribute__((constructor)) static void before_main(void) {
    count_at_the_edges("constructor");
}

__attribute__((destructor)) static void after_exit(void) {
    count_at_the_edges("destructor");
}

static void at_exit(void) {
    count_at_the_edges("atexit");
}

static void opens_after_atexit(void) {
    atexit(at_exit);
    EXPECT(open_trace() == 0);
}

static void stale_handles(void) {
    EXPECT(warplog_open("old.db", NULL) == 0);
    warplog_arena pool = warplog_arena_create("pool", WARPLOG_HOST);
    warplog_checkpoint checkpoint = warplog_arena_checkpoint(pool);
    warplog_run run = warplog_pipeline_begin(warplog_intern("old"));
    warplog_stage stage = warplog_async_stage_begin(run, warplog_intern("old"));
    warplog_stage_begin(run, warplog_intern("old"));
    EXPECT(warplog_close() == 0 && open_trace() == 0);

    warplog_pipeline_begin(warplog_intern("new"));
    warplog_pipeline_end(run);
    warplog_async_stage_end(stage);
    warplog_stage_end();
    warplog_arena_rollback(pool, checkpoint);
    warplog_arena_alloc(12345, 0, 1, 0);
    warplog_arena_destroy(12345);
    warplog_counter(54321, 1);
    warplog_graph_record(NULL);
    warplog_graph_record(&(warplog_graph_timing){0});

    warplog_arena_free(0, 0);
    warplog_pipeline_end(0);
    warplog_async_stage_end(0);
    warplog_thread_name(NULL);
}

/* Of very many that it begins, it ends only the newest of each kind. */
static void leaks_ranges(void) {
    warplog_name leaked = warplog_intern("leaked");
    bool is_async = scenario_arguments[0] != NULL;
    warplog_stage newest = 0;
    for (int i = 0; i < 270000; i++) {
        if (is_async) {
            newest = warplog_async_stage_begin(0, leaked);
        } else {
            warplog_stage_begin(0, leaked);
        }
    }
    EXPECT(warplog_flush() == 0);
    if (is_async) {
        warplog_async_stage_end(newest);
    } else {
        warplog_stage_end();
        warplog_stage_begin(0, leaked);
    }
}

/* Reading with a connection of its own, and closing that, must cost the collector no lock. */
static void opens_its_own_trace(void) {
    EXPECT(open_trace() == 0);
    for (int round = 0; round < 5; round++) {
        count_to(1000);
        EXPECT(warplog_flush() == 0 && close(open("t.db", O_RDWR)) == 0);
        shell("sqlite3 t.db 'SELECT count(*) FROM names' >/dev/null");
    }
}

const scenario scenarios[] = {
    SCENARIO(steps),
    SCENARIO(ends_badly),
    SCENARIO(opens_then_ends_badly),
    SCENARIO(counts_interrupts),
    SCENARIO(closes_descriptors),
    SCENARIO(runs_out_of_descriptors),
    SCENARIO(limits_file_size),
    SCENARIO(opens_after_atexit),
    SCENARIO(stale_handles),
    SCENARIO(leaks_ranges),
    SCENARIO(opens_its_own_trace),
    {0},
};
