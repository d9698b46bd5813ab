/* Finds the edges in a stream of frames, three frames at a time.
 *
 *     warplog record -o image.db -- warplog-sample-image-pipeline
 *     warplog record -o slow.db -- warplog-sample-image-pipeline --slow blur=20
 *     warplog diff stages image.db slow.db
 *
 * A frame is one run of the pipeline. The main thread exposes and renders it, workers filter its
 * bands, and the main thread verifies it once two later frames are under way.
 */
#include "buffer_pool.h"
#include "filters.h"
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <warplog.h>

enum {
    IN_FLIGHT = 3,
    EXPOSURE_NS = 100000,
    BANDS = HEIGHT / BAND_HEIGHT
};

typedef struct {
    warplog_run run;
    image_row *image, *edges;
    int bands_left;
} frame;

/* Interned once, outside the loops. */
static struct {
    warplog_name pipeline, expose, render, filter, blur, edges, verify, image, in_flight,
        edge_pixels;
} names;

static sample_options options;
static buffer_pool frame_buffers, scratch_buffers;
static frame frames[IN_FLIGHT];

/* Bands are numbered through all frames, and handed out in that order. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int bands_ready, bands_taken;
    bool closed;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void require(bool condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "warplog-sample-image-pipeline: %s\n", otherwise);
        exit(2);
    }
}

static image_row *take_rows(buffer_pool *pool, warplog_name tag) {
    image_row *rows = buffer_pool_take(pool, tag);
    require(rows != NULL, "a buffer pool ran out");
    return rows;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void spin_until(int64_t time_ns) {
    while (now_ns() < time_ns) {
    }
}

/* Plants the regression that --slow asks for, in a stage that began at `began_ns`. */
static void linger(warplog_name stage, int64_t began_ns) {
    if (options.slow_percent > 0 && stage == options.slow_stage) {
        spin_until(began_ns + (now_ns() - began_ns) * (100 + options.slow_percent) / 100);
    }
}

static void filter_band(const frame *current, int top) {
    warplog_stage_begin(current->run, names.filter);
    image_row *blurred = take_rows(&scratch_buffers, names.blur);

    warplog_stage_begin(current->run, names.blur);
    int64_t began_ns = now_ns();
    blur_band(current->image, top, blurred);
    linger(names.blur, began_ns);
    warplog_stage_end();

    warplog_stage_begin(current->run, names.edges);
    began_ns = now_ns();
    detect_edges(blurred, top, current->edges);
    linger(names.edges, began_ns);
    warplog_stage_end();

    buffer_pool_return(&scratch_buffers, blurred);
    warplog_stage_end();
}

static void *work(void *unused) {
    warplog_thread_name("worker");
    pthread_mutex_lock(&queue.lock);
    while (!queue.closed) {
        if (queue.bands_taken == queue.bands_ready) {
            pthread_cond_wait(&queue.changed, &queue.lock);
            continue;
        }
        int band = queue.bands_taken++;
        frame *current = &frames[band / BANDS % IN_FLIGHT];
        pthread_mutex_unlock(&queue.lock);
        filter_band(current, band % BANDS * BAND_HEIGHT);
        pthread_mutex_lock(&queue.lock);
        if (--current->bands_left == 0) {
            pthread_cond_broadcast(&queue.changed);
        }
    }
    pthread_mutex_unlock(&queue.lock);
    return unused;
}

/* As a camera does, it takes the same time on any machine. */
static void expose(warplog_run run) {
    warplog_stage_begin(run, names.expose);
    int64_t began_ns = now_ns();
    spin_until(began_ns + EXPOSURE_NS);
    linger(names.expose, began_ns);
    warplog_stage_end();
}

static void start_frame(int number) {
    frame *current = &frames[number % IN_FLIGHT];
    current->run = warplog_pipeline_begin(names.pipeline);
    warplog_pipeline_number(current->run, number);
    expose(current->run);

    warplog_stage_begin(current->run, names.render);
    int64_t began_ns = now_ns();
    current->image = take_rows(&frame_buffers, names.image);
    current->edges = take_rows(&frame_buffers, names.edges);
    render_scene(current->image, number);
    linger(names.render, began_ns);
    warplog_stage_end();

    pthread_mutex_lock(&queue.lock);
    current->bands_left = BANDS;
    queue.bands_ready += BANDS;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
}

static void finish_frame(int number) {
    frame *current = &frames[number % IN_FLIGHT];
    pthread_mutex_lock(&queue.lock);
    while (current->bands_left > 0) {
        pthread_cond_wait(&queue.changed, &queue.lock);
    }
    pthread_mutex_unlock(&queue.lock);

    warplog_stage_begin(current->run, names.verify);
    int64_t began_ns = now_ns();
    require(edges_are_right(current->image, current->edges, number), "a frame came out wrong");
    warplog_counter(names.edge_pixels, count_strong_edges(current->edges));
    buffer_pool_return(&frame_buffers, current->image);
    buffer_pool_return(&frame_buffers, current->edges);
    linger(names.verify, began_ns);
    warplog_stage_end();
    warplog_pipeline_end(current->run);
}

static void process_frames(int count) {
    for (int started = 0, finished = 0; finished < count;) {
        if (started < count && started - finished < IN_FLIGHT) {
            start_frame(started++);
        } else {
            finish_frame(finished++);
        }
        warplog_counter(names.in_flight, started - finished);
    }
}

static void intern_names(void) {
    names.pipeline = warplog_intern("edge detection");
    names.expose = warplog_intern("expose");
    names.render = warplog_intern("render");
    names.filter = warplog_intern("filter");
    names.blur = warplog_intern("blur");
    names.edges = warplog_intern("edges");
    names.verify = warplog_intern("verify");
    names.image = warplog_intern("image");
    names.in_flight = warplog_intern("frames in flight");
    names.edge_pixels = warplog_intern("edge pixels");
}

int main(int argc, char **argv) {
    options = parse_options(argc, argv);
    intern_names();
    require(
        buffer_pool_create(&frame_buffers, "frames", sizeof(image_row[HEIGHT]), 2 * IN_FLIGHT) &&
            buffer_pool_create(&scratch_buffers, "scratch", sizeof(image_row[BLURRED_ROWS]),
                               options.workers),
        "out of memory");
    pthread_t workers[MAX_WORKERS] = {0};
    for (int i = 0; i < options.workers; i++) {
        require(pthread_create(&workers[i], NULL, work, NULL) == 0, "cannot start a thread");
    }

    process_frames(options.frames);

    pthread_mutex_lock(&queue.lock);
    queue.closed = true;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    for (int i = 0; i < options.workers; i++) {
        pthread_join(workers[i], NULL);
    }
    buffer_pool_destroy(&frame_buffers);
    buffer_pool_destroy(&scratch_buffers);
    printf("%d frames of %d x %d filtered and verified\n", options.frames, WIDTH, HEIGHT);
    return 0;
}
