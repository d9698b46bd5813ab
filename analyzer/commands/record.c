#include "analyzer/commands/capture_options.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/torch_memory.h"
#include "analyzer/import/snapshot/spooled.h"
#include "recorder/collector/supervisor.h"
#include "recorder/doctor/doctor.h"
#include "store/database.h"

#include <stdio.h>

static const char OUTCOME[] =
    "SELECT iif(kind IN ('" PROBLEM_NO_GPU_TRACE "', '" PROBLEM_NO_COUNTERS "', '" PROBLEM_RIVAL
    "', '" PROBLEM_NO_TORCH_MEMORY
    "'), kind || ': ' || min(detail), printf('%s (%d)', kind, sum(count))) "
    "FROM problems GROUP BY kind UNION ALL "
    "SELECT 'nothing was recorded: the program used neither CUDA, NVTX nor <warplog.h>' "
    "WHERE NOT EXISTS (SELECT 1 FROM processes)";

static void announce(const char *path, bool wanted_cuda) {
    fprintf(stderr, "warplog: wrote %s", path);
    sqlite3 *database = database_open_trace(path, false, &(failure){0});
    sqlite3_stmt *remarks = NULL;
    if (database != NULL &&
        sqlite3_prepare_v2(database, OUTCOME, -1, &remarks, NULL) == SQLITE_OK) {
        while (sqlite3_step(remarks) == SQLITE_ROW) {
            fprintf(stderr, "; %s", sqlite3_column_text(remarks, 0));
        }
    }
    const char *obstacle = wanted_cuda ? doctor_cuda_obstacle() : NULL;
    if (obstacle != NULL) {
        fprintf(stderr, "; no GPU work, since %s", obstacle);
    }
    fputc('\n', stderr);
    sqlite3_finalize(remarks);
    sqlite3_close(database);
}

int command_record(int count, char **arguments, failure *error) {
    static const char *const full_policies[] = {"wait", "drop", NULL};
    collector_options settings = {.path = "warplog-%n.db"};
    int64_t spool_bytes = 0;
    int drops = 0;
    const option options[] = {
        {"output", 'o', .text = &settings.path, .placeholder = "FILE",
         .help = "The trace (default warplog-%n.db). %p is the program's pid, %h the host, %n the "
                 "first free number, %q{VAR} an environment variable"},
        {"force", .flag = &settings.overwrite, .help = "Replace an existing file"},
        {"packed", .flag = &settings.packed, .help = PACKED_HELP},
        {"spool-dir", .text = &settings.spool_dir, .placeholder = "FOLDER",
         .help = "Where events wait to be stored (default beside the trace)"},
        {"spool-size", .integer = &spool_bytes, .type = TYPE_BYTES,
         .help = "The most that may wait, per process (default 256MiB)"},
        {"on-full", .choice = &drops, .choices = full_policies,
         .help = "What a thread does when the spool is full (default wait)"},
        {0},
    };
    bool merges_torch = false;
    const option memory[] = {
        {"stacks", .flag = &settings.capture.captures_stacks,
         .help = "Record the call stack of each allocation, which takes microseconds"},
        {"torch-memory", .flag = &merges_torch,
         .help = "Record the blocks inside PyTorch's allocator, which CUPTI can't see"},
        {0},
    };
    capture_options capture;
    capture_options_describe(&capture, &settings.capture);
    const command_syntax syntax = {
        .usage = "record [-o FILE] [options] -- PROGRAM [ARGUMENTS…]",
        .description = "Runs a program and records it, and every process that it starts, into one "
                       "trace. Exits with the program's own status.",
        .groups = {{"Options", options},
                   {"CUDA", capture.cuda},
                   {"Memory", memory},
                   {"Window (memory events are always kept)", capture.window}},
        .first_word_ends_options = true,
    };
    if (!options_parse(&syntax, &count, arguments, error)) {
        return options_exit_status(error);
    }
    if (count == 0) {
        (void)fail(error, "no program to record; try `warplog record -- PROGRAM`");
        return STATUS_ERROR;
    }
    if (!capture_options_apply(&capture, &settings.capture, error) ||
        (merges_torch && !torch_memory_prepare(settings.capture.captures_stacks, error))) {
        return STATUS_ERROR;
    }
    settings.before_finish = merges_torch ? merge_expected_snapshots : NULL;
    settings.spool_bytes = (uint64_t)spool_bytes;
    settings.drop_when_full = drops != 0;
    supervised_run run;
    if (!supervise(arguments, settings, &run, error)) {
        return run.exit_status ? run.exit_status : STATUS_ERROR;
    }
    *error = (failure){0};
    announce(run.trace_path, settings.capture.traces_cuda);
    return run.exit_status;
}
