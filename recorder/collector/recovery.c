#include "recorder/collector/recovery.h"

#include "base/path.h"
#include "recorder/collector/machine.h"
#include "recorder/collector/state.h"
#include "recorder/collector/writer_link.h"
#include "recorder/spool/sync.h"
#include "store/database.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Killed processes take a moment to let go of their locks. */
#define DYING_TIME (300 * MILLISECOND)
enum {
    ATTEMPTS = 20
};

typedef struct {
    char path[PATH_MAX]; /* absolute, so that a link's spool is found beside its target */
    bool is_finished;
    int64_t recording_id;
    char spool[PATH_MAX], host[MACHINE_TEXT_BYTES], boot_id[MACHINE_TEXT_BYTES];
} trace_facts;

static bool has_companion(const char *path, const char *suffix) {
    char companion[PATH_MAX];
    return path_beside(companion, path, suffix) && access(companion, F_OK) == 0;
}

static bool read_facts(const char *path, trace_facts *facts, failure *error) {
    *facts = (trace_facts){0};
    /* Only a writer can undo the commit that a kill interrupted on a network file system. */
    sqlite3 *database = database_open_trace(path, has_companion(path, "-journal"), error);
    if (database == NULL) {
        return false;
    }
    char text[32];
    /* A guess of "finished" would have the spool removed. */
    if (!database_meta(database, "state", text, sizeof text)) {
        sqlite3_close(database);
        return fail(error, "cannot read whether %s is finished; it may be damaged", path);
    }
    facts->is_finished = strcmp(text, "recording") != 0;
    if (database_meta(database, "recording_id", text, sizeof text)) {
        facts->recording_id = strtoll(text, NULL, 10);
    }
    database_meta(database, "spool", facts->spool, sizeof facts->spool);
    database_meta(database, "host", facts->host, sizeof facts->host);
    database_meta(database, "boot_id", facts->boot_id, sizeof facts->boot_id);
    sqlite3_close(database);
    return realpath(path, facts->path) != NULL || fail_errno(error, errno, "cannot open %s", path);
}

/* A copy of a trace that still stands in its place has no claim to that one's spool. */
static bool is_own_spool(const trace_facts *facts, const char *folder, bool is_beside) {
    spool_control *control = spool_map_control(folder, NULL);
    if (control == NULL) {
        return false;
    }
    char original[PATH_MAX];
    bool is_own = control->recording_id == facts->recording_id &&
                  (is_beside || realpath(control->trace_path, original) == NULL ||
                   strcmp(original, facts->path) == 0);
    spool_unmap_control(control);
    return is_own;
}

/* It has a random ending where the plain name was taken. */
static const char *spool_suffix(const trace_facts *facts) {
    const char *suffix = strstr(basename(facts->spool), SPOOL_SUFFIX "-");
    return suffix && strlen(suffix) == strlen(SPOOL_SUFFIX "-XXXXXX") ? suffix : SPOOL_SUFFIX;
}

static bool find_spool(const trace_facts *facts, char folder[PATH_MAX]) {
    if (path_beside(folder, facts->path, spool_suffix(facts)) &&
        is_own_spool(facts, folder, true)) {
        return true;
    }
    memcpy(folder, facts->spool, PATH_MAX);
    return folder[0] != '\0' && is_own_spool(facts, folder, false);
}

void recovery_discard_spool(const char *path) {
    trace_facts facts;
    char folder[PATH_MAX];
    struct stat file;
    /* A link is replaced, not the trace that it names. */
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        read_facts(path, &facts, &(failure){0}) && find_spool(&facts, folder) &&
        spool_collector_is_gone(folder)) {
        spool_folder_remove(folder);
    }
}

/* Locks on a network file system may be local to each host, and then prove nothing here. */
static bool may_run_elsewhere(const trace_facts *facts) {
    machine local = this_machine();
    return path_is_on_network(facts->path) && strcmp(local.host, facts->host) != 0 &&
           strcmp(local.boot_id, facts->boot_id) != 0;
}

/* What a reader or a kill kept the collector from doing after its last commit. */
static void tidy(const trace_facts *facts) {
    char folder[PATH_MAX];
    if (find_spool(facts, folder) && spool_collector_is_gone(folder)) {
        writer_link_remove(facts->path);
        spool_folder_remove(folder);
    } else if (path_beside(folder, facts->path, SPOOL_SUFFIX)) {
        rmdir(folder); /* if only the empty folder is left */
    }
    if (has_companion(facts->path, "-wal")) {
        failure ignored;
        sqlite3 *database = database_open_trace(facts->path, true, &ignored);
        if (database != NULL) {
            database_leave_wal(database, 0);
            sqlite3_close(database);
        }
    }
}

static void say_live(failure *caveat, const char *text) {
    failure_set(caveat, 0, "%s", text);
    caveat->code = EINPROGRESS;
}

static bool carry_on(collector *running, failure *caveat, failure *error) {
    int64_t deadline = monotonic_ns() + DYING_TIME;
    while (!collector_close_if_deserted(running)) {
        if (monotonic_ns() > deadline) {
            say_live(caveat, "the program is still running, but its collector is not");
            return collector_drain(running, false, error) && collector_commit(running, error);
        }
        sleep_ns(2 * MILLISECOND);
    }
    store_problem(running->trace, "unclean end", CELL_NULL,
                  "the collector did not finish; the rest was recovered from the spool", 1);
    return collector_finish(running, error);
}

/* Fails with EAGAIN while another process is writing the trace. */
static bool recover(const trace_facts *facts, const char *folder, finishing_step *before_finish,
                    failure *caveat, failure *error) {
    collector *running = collector_new(error);
    if (running == NULL) {
        return false;
    }
    collector_prepare_process();
    running->is_recovering = true;
    running->before_finish = before_finish;
    memcpy(running->folder, folder, PATH_MAX);
    memcpy(running->trace_path, facts->path, PATH_MAX);
    bool recovered = collector_take_spool(running, error) &&
                     (running->trace = store_resume(facts->path, error)) != NULL &&
                     snapshot_restore(running, error) && carry_on(running, caveat, error);
    collector_free(running);
    return recovered;
}

static int flush(const char *folder) {
    spool_control *control = spool_map_control(folder, NULL);
    int result = control ? spool_flush(folder, control) : -EPIPE;
    spool_unmap_control(control);
    return result;
}

/* Returns whether the trace may have changed hands meanwhile, and so needs another look. */
static bool attend(const trace_facts *facts, finishing_step *before_finish, failure *caveat) {
    char folder[PATH_MAX];
    failure trouble;
    if (may_run_elsewhere(facts)) {
        failure_set(caveat, 0,
                    "it is unfinished: only %s can tell whether it is still being recorded",
                    facts->host);
        return false;
    }
    if (!find_spool(facts, folder)) {
        failure_set(caveat, 0,
                    "its recording did not finish, and the last events are missing because its "
                    "spool can't be opened");
        if (database_has_writer(facts->path)) {
            say_live(caveat, "it is still being recorded");
        }
        return false;
    }
    if (recover(facts, folder, before_finish, caveat, &trouble)) {
        return false;
    }
    if (trouble.code != EAGAIN) {
        failure_set(caveat, 0, "its last events could not be recovered: %s", trouble.message);
        return false;
    }
    say_live(caveat, "it is still being recorded");
    int result = flush(folder);
    if (result == -EPIPE) {
        sleep_ns(10 * MILLISECOND);
    }
    return result == -EPIPE || !database_has_writer(facts->path);
}

bool recovery_catch_up(const char *path, finishing_step *before_finish, failure *caveat,
                       failure *error) {
    trace_facts facts;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        *caveat = (failure){0};
        if (!writer_link_check(path, error) || !read_facts(path, &facts, error)) {
            return false;
        }
        if (facts.is_finished) {
            tidy(&facts);
            break;
        }
        /* A caveat gets a second look too: the collector may have finished since the first. */
        if (!attend(&facts, before_finish, caveat)) {
            if (caveat->message[0] != '\0' && read_facts(path, &facts, error) &&
                facts.is_finished) {
                *caveat = (failure){0};
            }
            break;
        }
    }
    return true;
}
