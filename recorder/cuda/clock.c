/* CUPTI's timestamps follow the wall clock, which drifts and can be set. Pairs of readings of it
 * and of the trace's clock map one to the other. */
#include "recorder/cuda/capture.h"

enum {
    PAIR_LIMIT = 4096
};
#define PAIR_SPACING (20 * MILLISECOND)

typedef struct {
    int64_t timestamp, time_ns;
    bool follows_step;
} clock_pair;

static clock_pair pairs[PAIR_LIMIT];
static size_t pair_count;

static clock_pair *pair_at(size_t number) {
    return &pairs[number % PAIR_LIMIT];
}

/* The tightest of several tries is the one that nothing interrupted. */
static clock_pair read_pair(void) {
    clock_pair best = {0};
    int64_t narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t timestamp = 0;
        int64_t before = warplog_now();
        bool is_read = cupti.GetTimestamp(&timestamp) == CUPTI_SUCCESS && timestamp != 0;
        int64_t width = warplog_now() - before;
        if (!is_read) {
            timestamp = (uint64_t)clock_ns(CLOCK_REALTIME);
            width = warplog_now() - before;
        }
        if (width < narrowest) {
            narrowest = width;
            best = (clock_pair){(int64_t)timestamp, before + width / 2, false};
        }
    }
    return best;
}

void clock_take_pair(void) {
    clock_pair pair = read_pair();
    pthread_mutex_lock(&capture.lock);
    const clock_pair *last = pair_count > 0 ? pair_at(pair_count - 1) : &pair;
    int64_t elapsed = pair.time_ns - last->time_ns;
    /* NTP slews by at most a twentieth of a percent. */
    pair.follows_step = elapsed > 0 && llabs(pair.timestamp - last->timestamp - elapsed) >
                                           MILLISECOND + elapsed / 1000;
    if (pair_count == 0 || elapsed >= PAIR_SPACING || pair.follows_step) {
        *pair_at(pair_count++) = pair;
    }
    pthread_mutex_unlock(&capture.lock);
    report_problem("clock steps", "the wall clock was set, so GPU times near then may be wrong",
                   pair.follows_step);
}

static int64_t offset_from(const clock_pair *pair, int64_t timestamp) {
    return (int64_t)((uint64_t)pair->time_ns + ((uint64_t)timestamp - (uint64_t)pair->timestamp));
}

int64_t clock_to_trace(uint64_t timestamp) {
    int64_t wanted = (int64_t)timestamp;
    size_t oldest = pair_count > PAIR_LIMIT ? pair_count - PAIR_LIMIT : 0;
    size_t number = pair_count - 1;
    /* From the newest, since after a step back older pairs claim the same timestamps. */
    while (number > oldest && pair_at(number)->timestamp > wanted) {
        const clock_pair *pair = pair_at(number);
        if (pair->follows_step && offset_from(pair, wanted) > pair_at(number - 1)->time_ns) {
            return offset_from(pair, wanted);
        }
        number--;
    }
    const clock_pair *before = pair_at(number);
    const clock_pair *after = pair_at(number + 1);
    if (number + 1 == pair_count || wanted < before->timestamp || after->follows_step) {
        return offset_from(before, wanted);
    }
    double rate =
        (double)(after->time_ns - before->time_ns) / (double)(after->timestamp - before->timestamp);
    return before->time_ns + (int64_t)((double)(wanted - before->timestamp) * rate);
}

void clock_interval(uint64_t start, uint64_t end, int64_t *start_ns, int64_t *duration_ns) {
    static warplog_name kind;
    static warplog_name detail;
    if (start != CUPTI_TIMESTAMP_UNKNOWN && end >= start && end <= INT64_MAX) {
        *start_ns = clock_to_trace(start);
        *duration_ns = (int64_t)(end - start);
        return;
    }
    if (kind == 0) {
        kind = warplog_intern("bad timestamps");
        detail = warplog_intern("CUPTI gave no times, or reversed ones; those rows have none");
    }
    *start_ns = *duration_ns = CELL_NULL;
    warplog_problem(kind, detail, 1);
}
