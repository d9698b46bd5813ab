/* Runs a real allocator under a workload, then prints its bookkeeping to compare with warplog's.
 *
 *     warplog record -o arena.db -- warplog-sample-arena
 *     warplog report defrag arena.db
 */
#include "workloads.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATUS_OUT_OF_MEMORY = 1,
    STATUS_BAD_INPUT = 2
};

#define REAL_MEMORY (64 * MIB) /* the most that the default scale touches */

static const char usage[] =
    "Usage: warplog-sample-arena [OPTIONS] [REQUESTS.csv]\n"
    "Runs an arena allocator on a built-in workload, or on a file of action,id,bytes lines.\n"
    "Sizes may end in K, M, G or T. The status is 1 if the arena runs out of memory.\n\n"
    "  --capacity SIZE   size of the arena (default 11M, or the file's peak plus 1%)\n"
    "  --policy NAME     best-fit (the default) or first-fit\n"
    "  --alignment SIZE  requests are rounded up to this (default 512)\n"
    "  --no-compaction   fail where a request fits no hole, instead of compacting\n"
    "  --retry           log such a request as failed, then compact and try again\n"
    "  --opaque          log only the arena's size and its failures\n"
    "  --neighbour SIZE  share the arena between two pools, of which the other holds SIZE\n"
    "  --scale N         really touch one byte in N (default: what keeps it within 64M)\n"
    "  --steps N         steps of the built-in workload (default 400)\n"
    "  --leak SIZE       bytes that each of those steps never frees\n"
    "  --compact-every N also compact after every N of those steps\n";

typedef struct {
    allocator_options arena; /* a capacity or scale of 0 is worked out later */
    server_options server;
    uint64_t neighbour_bytes;
    const char *path;
    bool wants_help;
} settings;

static bool read_option(int option, const char *value, settings *chosen) {
    allocator_options *arena = &chosen->arena;
    switch (option) {
    case 'c':
        return parse_size(value, &arena->capacity) && arena->capacity > 0;
    case 'a':
        return parse_size(value, &arena->alignment) && arena->alignment > 0 &&
               arena->alignment <= 1024 * MIB;
    case 's':
        return parse_size(value, &arena->scale) && arena->scale > 0;
    case 'n':
        return parse_size(value, &chosen->server.steps);
    case 'l':
        return parse_size(value, &chosen->server.leaked_bytes);
    case 'e':
        return parse_size(value, &chosen->server.compact_every);
    case 'b':
        return parse_size(value, &chosen->neighbour_bytes) && chosen->neighbour_bytes > 0;
    case 'r':
        arena->retries = true;
        return true;
    case 'o':
        arena->is_opaque = true;
        return true;
    case 'p':
        arena->policy = strcmp(value, "best-fit") == 0 ? BEST_FIT : FIRST_FIT;
        return arena->policy == BEST_FIT || strcmp(value, "first-fit") == 0;
    case 'x':
        arena->compacts = false;
        return true;
    default:
        chosen->wants_help = true;
        return true;
    }
}

static bool read_arguments(int count, char **arguments, settings *chosen) {
    static const struct option options[] = {{"capacity", required_argument, NULL, 'c'},
                                            {"policy", required_argument, NULL, 'p'},
                                            {"alignment", required_argument, NULL, 'a'},
                                            {"no-compaction", no_argument, NULL, 'x'},
                                            {"scale", required_argument, NULL, 's'},
                                            {"steps", required_argument, NULL, 'n'},
                                            {"leak", required_argument, NULL, 'l'},
                                            {"compact-every", required_argument, NULL, 'e'},
                                            {"neighbour", required_argument, NULL, 'b'},
                                            {"retry", no_argument, NULL, 'r'},
                                            {"opaque", no_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option, index = 0;
         (option = getopt_long(count, arguments, "h", options, &index)) >= 0;) {
        if (option == '?') {
            return false; /* getopt_long has said why */
        }
        if (!read_option(option, optarg, chosen)) {
            fprintf(stderr, "--%s can't be '%s'; see --help\n", options[index].name, optarg);
            return false;
        }
    }
    if (count - optind > 1) {
        fprintf(stderr, "expected one file of requests at most\n");
        return false;
    }
    if (chosen->arena.is_opaque && chosen->neighbour_bytes > 0) {
        fprintf(stderr, "--opaque and --neighbour don't go together\n");
        return false;
    }
    chosen->path = arguments[optind];
    return true;
}

static bool work(allocator *arena, const settings *chosen, request_list *requests) {
    bool fits = chosen->path ? replay_requests(arena, requests) : serve(arena, &chosen->server);
    allocator_print(arena);
    return fits;
}

/* Two pools draw on one device, as two libraries in a process do. */
static bool work_beside_neighbour(allocator *device, const settings *chosen,
                                  request_list *requests) {
    allocator neighbour, pool;
    allocator_open_pool(&neighbour, "neighbour", device);
    allocator_open_pool(&pool, "pool", device);
    bool fits = allocator_alloc(&neighbour, chosen->neighbour_bytes, warplog_intern("index")) &&
                work(&pool, chosen, requests);
    allocator_close(&pool);
    allocator_close(&neighbour);
    return fits;
}

static int run(settings *chosen, request_list *requests) {
    allocator_options *options = &chosen->arena;
    if (options->capacity == 0) {
        uint64_t peak = peak_of_requests(requests, options->alignment);
        options->capacity = chosen->path ? peak + peak / 100 : SERVER_CAPACITY;
    }
    if (options->scale == 0) {
        options->scale = (options->capacity - 1) / REAL_MEMORY + 1;
    }
    allocator arena;
    bool is_shared = chosen->neighbour_bytes > 0;
    if (!allocator_open(&arena, is_shared ? "device" : "pool", options)) {
        fprintf(stderr, "this machine lacks the memory for that arena; raise --scale\n");
        return STATUS_BAD_INPUT;
    }
    bool fits = (is_shared ? work_beside_neighbour : work)(&arena, chosen, requests);
    allocator_close(&arena);
    return fits ? EXIT_SUCCESS : STATUS_OUT_OF_MEMORY;
}

int main(int count, char **arguments) {
    settings chosen = {.arena = {.alignment = 512, .policy = BEST_FIT, .compacts = true},
                       .server.steps = 400};
    if (!read_arguments(count, arguments, &chosen)) {
        return STATUS_BAD_INPUT;
    }
    if (chosen.wants_help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    request_list requests = {0};
    bool ready = chosen.path == NULL || read_requests(chosen.path, &requests);
    int status = ready ? run(&chosen, &requests) : STATUS_BAD_INPUT;
    free(requests.items);
    return status;
}
