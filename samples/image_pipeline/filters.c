#include "filters.h"

#include <stdlib.h>

enum {
    DISC_RADIUS = 90,
    STRONG_EDGE = 128,
    CHECK_SPACING = 61
};

static int clamp(int value, int limit) {
    if (value < 0) {
        return 0;
    }
    return value < limit ? value : limit - 1;
}

void render_scene(image_row *image, int frame) {
    int centre = (frame % WIDTH) * 7 % WIDTH;
    uint32_t noise = (uint32_t)frame;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int across = x - centre;
            int down = y - HEIGHT / 2;
            bool inside = across * across + down * down < DISC_RADIUS * DISC_RADIUS;
            noise = noise * 1664525U + 1013904223U;
            image[y][x] = (uint8_t)((inside ? 200U : 40U) + (noise >> 27));
        }
    }
}

/* Both filters are separable: a pass down each column, then one along the row. `padded` holds the
 * first pass from index 1, and gains its borders here. */
static void repeat_borders(int *padded) {
    padded[0] = padded[1];
    padded[WIDTH + 1] = padded[WIDTH];
}

void blur_band(image_row *image, int top, image_row *blurred) {
    for (int row = 0; row < BLURRED_ROWS; row++) {
        int y = clamp(top + row - 1, HEIGHT);
        const uint8_t *above = image[clamp(y - 1, HEIGHT)];
        const uint8_t *below = image[clamp(y + 1, HEIGHT)];
        int sums[WIDTH + 2];
        for (int x = 0; x < WIDTH; x++) {
            sums[x + 1] = above[x] + 2 * image[y][x] + below[x];
        }
        repeat_borders(sums);
        for (int x = 0; x < WIDTH; x++) {
            blurred[row][x] = (uint8_t)((sums[x] + 2 * sums[x + 1] + sums[x + 2]) / 16);
        }
    }
}

void detect_edges(image_row *blurred, int top, image_row *edges) {
    for (int row = 0; row < BAND_HEIGHT; row++) {
        int sums[WIDTH + 2];
        int slopes[WIDTH + 2];
        for (int x = 0; x < WIDTH; x++) {
            sums[x + 1] = blurred[row][x] + 2 * blurred[row + 1][x] + blurred[row + 2][x];
            slopes[x + 1] = blurred[row + 2][x] - blurred[row][x];
        }
        repeat_borders(sums);
        repeat_borders(slopes);
        for (int x = 0; x < WIDTH; x++) {
            int across = sums[x + 2] - sums[x];
            int down = slopes[x] + 2 * slopes[x + 1] + slopes[x + 2];
            edges[top + row][x] = (uint8_t)clamp(abs(across) + abs(down), 256);
        }
    }
}

static int blurred_pixel(image_row *image, int x, int y) {
    int sum = 0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            sum += (2 - abs(i)) * (2 - abs(j)) * image[clamp(y + j, HEIGHT)][clamp(x + i, WIDTH)];
        }
    }
    return sum / 16;
}

static int edge_pixel(image_row *image, int x, int y) {
    int across = 0;
    int down = 0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            int value = blurred_pixel(image, clamp(x + i, WIDTH), clamp(y + j, HEIGHT));
            across += i * (2 - abs(j)) * value;
            down += j * (2 - abs(i)) * value;
        }
    }
    return clamp(abs(across) + abs(down), 256);
}

bool edges_are_right(image_row *image, image_row *edges, int frame) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = (y + frame) % CHECK_SPACING; x < WIDTH; x += CHECK_SPACING) {
            if (edges[y][x] != edge_pixel(image, x, y)) {
                return false;
            }
        }
    }
    return true;
}

int count_strong_edges(image_row *edges) {
    int count = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            count += edges[y][x] >= STRONG_EDGE;
        }
    }
    return count;
}
