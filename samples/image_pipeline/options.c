#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FRAMES = 100000000,
    MAX_PERCENT = 10000
};

static const char usage[] =
    "Usage: warplog-sample-image-pipeline [options]\n"
    "  --frames N            Frames to filter (200)\n"
    "  --workers N           Threads that filter them (3)\n"
    "  --slow STAGE=PERCENT  Slow down expose, render, blur, edges or verify\n";

static _Noreturn void refuse(const char *text, const char *expected) {
    fprintf(stderr, "warplog-sample-image-pipeline: \"%s\" is not %s\n", text, expected);
    exit(2);
}

static int parse_number(const char *text, int lowest, int highest) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < lowest || number > highest) {
        char expected[64];
        snprintf(expected, sizeof expected, "a whole number from %d to %d", lowest, highest);
        refuse(text, expected);
    }
    return (int)number;
}

static void parse_slowdown(const char *text, sample_options *options) {
    static const char *const stages[] = {"expose", "render", "blur", "edges", "verify"};
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        size_t length = strlen(stages[i]);
        if (strncmp(text, stages[i], length) == 0 && text[length] == '=') {
            options->slow_stage = warplog_intern(stages[i]);
            options->slow_percent = parse_number(text + length + 1, 0, MAX_PERCENT);
            return;
        }
    }
    refuse(text, "STAGE=PERCENT, with expose, render, blur, edges or verify as the stage");
}

sample_options parse_options(int argc, char **argv) {
    static const struct option known[] = {{"frames", required_argument, NULL, 'f'},
                                          {"workers", required_argument, NULL, 'w'},
                                          {"slow", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    sample_options options = {.frames = 200, .workers = 3};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (letter) {
        case 'f':
            options.frames = parse_number(optarg, 1, MAX_FRAMES);
            break;
        case 'w':
            options.workers = parse_number(optarg, 1, MAX_WORKERS);
            break;
        case 's':
            parse_slowdown(optarg, &options);
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            exit(2); /* getopt has said why */
        }
    }
    if (optind < argc) {
        refuse(argv[optind], "an option; see --help");
    }
    return options;
}
