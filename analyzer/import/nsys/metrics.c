/* GPU metrics as hardware samples. Each is a percentage that holds until the GPU's next sample. */
#include "analyzer/import/nsys/reader.h"

enum {
    GPU_MASK = 0xFF, /* of a sample's type id */
    /* A step this many times the one before is a pause in sampling, not a long sample. */
    PAUSE_FACTOR = 10
};

typedef struct {
    int64_t type, start_ns;
    double sm_active, dram_used, l2_hit_rate, lanes_active, issue_rate; /* fractions, or NaN */
} sample;

typedef struct {
    sample held;
    int64_t period_ns; /* the latest step of the held sample's GPU; 0 before its second sample */
} sampling;

static double fraction(sqlite3_stmt *row, int column) {
    bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    double percent = sqlite3_column_double(row, column);
    return is_null || percent < 0 ? NAN : percent / 100;
}

static void set_pair(double *part, double *whole, double ratio, double weight) {
    if (!isnan(ratio)) {
        *part = ratio * weight;
        *whole = weight;
    }
}

static void append_held(nsys_reader *reader, const sampling *samples) {
    const sample *held = &samples->held;
    if (samples->period_ns <= 0) {
        return;
    }
    track_row track = TRACK_ROW_EMPTY;
    track.kind = TRACK_KIND_OTHER;
    track.device = nsys_device(reader, CELL_NULL, held->type & GPU_MASK);
    hardware_row row = HARDWARE_ROW_EMPTY;
    row.track = store_track(reader->trace, &track);
    row.start_ns = held->start_ns;
    row.duration_ns = samples->period_ns;
    row.name = store_name(reader->trace, "Nsight Systems GPU metrics");
    double length = (double)samples->period_ns;
    set_pair(&row.sm_active, &row.sm_elapsed, held->sm_active, length);
    set_pair(&row.dram_moved, &row.dram_possible, held->dram_used, length);
    /* Ratios per instruction or lookup mean nothing while the GPU does none. */
    if (held->sm_active != 0) {
        set_pair(&row.l2_hits, &row.l2_lookups, held->l2_hit_rate, length);
    }
    if (held->lanes_active > 0) {
        set_pair(&row.active_lanes, &row.issued_lanes, held->lanes_active,
                 isnan(held->issue_rate) ? length : length * held->issue_rate);
    }
    store_append(reader->trace, TABLE_HARDWARE_ROWS, &row);
}

static void add_sample(nsys_reader *reader, sqlite3_stmt *row, void *state) {
    sampling *samples = state;
    sample next = {nsys_integer(row, 1), nsys_time(reader, row, 0), fraction(row, 2),
                   fraction(row, 3),     fraction(row, 4),          fraction(row, 5),
                   fraction(row, 6)};
    if (next.start_ns == CELL_NULL) {
        nsys_count_unusable(reader);
        return;
    }
    bool same_gpu = samples->held.start_ns != CELL_NULL && samples->held.type == next.type;
    int64_t step = same_gpu ? next.start_ns - samples->held.start_ns : 0;
    if (step > 0 && (samples->period_ns == 0 || step / PAUSE_FACTOR < samples->period_ns)) {
        samples->period_ns = step;
    }
    append_held(reader, samples);
    samples->held = next;
    if (!same_gpu) {
        samples->period_ns = 0;
    }
}

bool nsys_read_metrics(nsys_reader *reader) {
    sampling samples = {.held.start_ns = CELL_NULL};
    nsys_each_row(reader, "metrics.sql", add_sample, &samples);
    append_held(reader, &samples);
    return !reader->failed;
}
