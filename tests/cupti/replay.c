/* `cupti_replay TRACE` feeds the GPU work of an imported trace to CUPTI, shuffled, from a process
 * for each of its own. It is not linked to libwarplog. */
#include "program.h"

#include "base/array.h"

#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

/* Every query gives: what it is, start, end, correlation, device or thread, stream, graph, node,
 * name, and two more. */
static const char RECORDS[] =
    "SELECT * FROM ("
    "SELECT 'kernel', start_ns, start_ns + duration_ns, correlation, device, stream, graph, node, "
    "    name, grid_x, block_x FROM kernels WHERE process = ?1 UNION ALL "
    "SELECT iif(name GLOB '*memset*', 'memset', 'transfer'), start_ns, start_ns + duration_ns, "
    "    correlation, device, stream, graph, node, name, bytes, 0 FROM copies WHERE process = ?1 "
    "UNION ALL "
    "SELECT 'graph', start_ns, start_ns + duration_ns, correlation, device, stream, graph, 0, "
    "    '', 0, 0 FROM graph_rows JOIN track_rows ON id = track WHERE process = ?1 UNION ALL "
    "SELECT 'call', start_ns, start_ns + duration_ns, correlation, thread, 0, 0, 0, name, 0, 0 "
    "    FROM api_calls WHERE process = ?1"
    ") ORDER BY (start_ns % 1000003) * 7919 % 10007";

static cuda_function find_function(const char *name) {
    bool is_runtime = strncmp(name, "cuda", 4) == 0;
    cuda_function function = {is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
                              1};
    static const char *names[2][1024];
    size_t length = strlen(name);
    for (; function.id < 1024; function.id++) {
        const char **known = &names[is_runtime][function.id];
        *known = *known ? *known : machine.cupti->call_name(function.domain, function.id);
        if (*known != NULL && strncmp(*known, name, length) == 0 &&
            ((*known)[length] == '\0' || strncmp(*known + length, "_v", 2) == 0)) {
            return function;
        }
    }
    rule(false, name);
    return function;
}

#define WORK_FIELDS                                                                                \
    .start = start, .end = end, .correlationId = correlation,                                      \
    .deviceId = (uint32_t)sqlite3_column_int(row, 4),                                              \
    .streamId = (uint32_t)sqlite3_column_int(row, 5),                                              \
    .graphId = (uint32_t)sqlite3_column_int(row, 6)

static void feed(sqlite3_stmt *row, uint64_t origin) {
    uint64_t start = origin + (uint64_t)sqlite3_column_int64(row, 1);
    uint64_t end = origin + (uint64_t)sqlite3_column_int64(row, 2);
    uint32_t correlation = (uint32_t)sqlite3_column_int64(row, 3);
    uint64_t node = (uint64_t)sqlite3_column_int64(row, 7);
    const char *name = (const char *)sqlite3_column_text(row, 8);
    uint64_t amount = (uint64_t)sqlite3_column_int64(row, 9);
    switch (*sqlite3_column_text(row, 0)) {
    case 'k': { /* CUPTI's names outlive their records */
        static const char *kept[1 << 16];
        static size_t kept_count;
        rule(kept_count < COUNT_OF(kept), "the capture is small");
        ADD(CUpti_ActivityKernel9, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, WORK_FIELDS,
            .graphNodeId = node, .name = kept[kept_count++] = strdup(name),
            .gridX = (int32_t)amount, .blockX = sqlite3_column_int(row, 10));
        break;
    }
    case 't':
        ADD(CUpti_ActivityMemcpy5, CUPTI_ACTIVITY_KIND_MEMCPY, WORK_FIELDS, .graphNodeId = node,
            .bytes = amount);
        break;
    case 'm':
        ADD(CUpti_ActivityMemset4, CUPTI_ACTIVITY_KIND_MEMSET, WORK_FIELDS, .graphNodeId = node,
            .bytes = amount);
        break;
    case 'g':
        ADD(CUpti_ActivityGraphTrace2, CUPTI_ACTIVITY_KIND_GRAPH_TRACE, WORK_FIELDS);
        break;
    default: {
        cuda_function function = find_function(name);
        ADD(CUpti_ActivityAPI,
            function.domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME
                                                           : CUPTI_ACTIVITY_KIND_DRIVER,
            function.id, start, end, .threadId = (uint32_t)sqlite3_column_int(row, 4),
            .correlationId = correlation);
    }
    }
}

static sqlite3_stmt *prepare(const char *path, const char *sql) {
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL);
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    rule(statement != NULL, sqlite3_errmsg(database));
    return statement;
}

static void close_statement(sqlite3_stmt *statement) {
    sqlite3 *database = sqlite3_db_handle(statement);
    sqlite3_finalize(statement);
    sqlite3_close(database);
}

int main(int count, char **arguments) {
    rule(count == 2, "there is one argument");
    /* Before the first pair of clock readings one offset holds, so intervals stay exact. */
    uint64_t origin = gpu_clock() - 3600 * SECOND;
    int64_t processes[8];
    size_t process_count = 0;
    sqlite3_stmt *list = prepare(arguments[1], "SELECT DISTINCT process FROM kernels LIMIT 8");
    while (sqlite3_step(list) == SQLITE_ROW) {
        processes[process_count++] = sqlite3_column_int64(list, 0);
    }
    close_statement(list);
    int status = 0;
    for (size_t i = 0; i < process_count && status == 0; i++) {
        if (fork() == 0) {
            start_cuda(2);
            sqlite3_stmt *row = prepare(arguments[1], RECORDS);
            sqlite3_bind_int64(row, 1, processes[i]);
            while (sqlite3_step(row) == SQLITE_ROW) {
                feed(row, origin);
            }
            close_statement(row);
            return 0;
        }
        wait(&status);
    }
    return status != 0;
}
