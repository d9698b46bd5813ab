/* Edge detection on grey images, one band of rows at a time. Beyond an image's borders, its
 * outermost pixels repeat. */
#ifndef FILTERS_H
#define FILTERS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
    BAND_HEIGHT = 60,
    BLURRED_ROWS = BAND_HEIGHT + 2 /* a band, and the rows above and below it */
};

typedef uint8_t image_row[WIDTH];

/* A disc that moves over a noisy background. */
void render_scene(image_row *image, int frame);
/* A 3 x 3 Gaussian blur of the BLURRED_ROWS around the band that starts at `top`. */
void blur_band(image_row *image, int top, image_row *blurred);
/* The Sobel gradient of those rows, written to that band of `edges`. */
void detect_edges(image_row *blurred, int top, image_row *edges);
/* Compares pixels of every row with the filters' definitions, worked out one pixel at a time. */
bool edges_are_right(image_row *image, image_row *edges, int frame);
int count_strong_edges(image_row *edges);

#endif
