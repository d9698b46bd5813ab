/* halide_program STEP… runs real Halide pipelines, and Halide prints its own profile at exit.
 * Steps: blur and soften run that pipeline 10 times; record, second-unit and reset call the
 * adapter; halide-reset clears the profiler behind its back. */
#include <string.h>
#include <warplog_halide.h>

enum {
    SIDE = 512,
    RUNS = 10
};

int blur(halide_buffer_t *input, halide_buffer_t *output);
int soften(halide_buffer_t *input, halide_buffer_t *output);
void record_from_second_unit(void);

static float source[SIDE + 2][SIDE + 2], result[SIDE][SIDE];

static halide_buffer_t square(void *pixels, int side, halide_dimension_t shape[2]) {
    shape[0] = (halide_dimension_t){.extent = side, .stride = 1};
    shape[1] = (halide_dimension_t){.extent = side, .stride = side};
    return (halide_buffer_t){.host = pixels,
                             .type = {.code = halide_type_float, .bits = 32, .lanes = 1},
                             .dimensions = 2,
                             .dim = shape};
}

static void run(int (*pipeline)(halide_buffer_t *, halide_buffer_t *), float expected) {
    halide_dimension_t shapes[2][2];
    halide_buffer_t input = square(source, SIDE + 2, shapes[0]);
    halide_buffer_t output = square(result, SIDE, shapes[1]);
    for (int i = 0; i < RUNS; i++) {
        if (pipeline(&input, &output) != 0 || fabsf(result[7][7] - expected) > 0.01F) {
            abort();
        }
    }
}

static void print_to_stdout(void *context, const char *text) {
    (void)context;
    fputs(text, stdout);
}

int main(int argc, char **argv) {
    for (int y = 0; y < SIDE + 2; y++) {
        for (int x = 0; x < SIDE + 2; x++) {
            source[y][x] = 0.25F;
        }
    }
    halide_set_custom_print(print_to_stdout);
    halide_set_num_threads(2);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "blur") == 0) {
            run(blur, 9 * 0.0473661F);
        } else if (strcmp(argv[i], "soften") == 0) {
            run(soften, 0.5F);
        } else if (strcmp(argv[i], "record") == 0) {
            warplog_halide_record();
        } else if (strcmp(argv[i], "second-unit") == 0) {
            record_from_second_unit();
        } else if (strcmp(argv[i], "reset") == 0) {
            warplog_halide_reset();
        } else if (strcmp(argv[i], "halide-reset") == 0) {
            halide_profiler_reset();
        } else {
            return 2;
        }
    }
    return 0;
}
