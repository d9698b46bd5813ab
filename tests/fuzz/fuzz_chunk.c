/* An input is a row count in two bytes, and then both a chunk's body and rows to encode. */
#include "tests/fuzz/fuzz.h"

#include "store/packed/codec.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 4,
    SEED_ROWS = 300
};

static chunk_encoder *encoder;
static chunk_decoder *decoder;

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static chunk_body encode(const cell *rows, size_t count, size_t width) {
    encoder = encoder ? encoder : chunk_encoder_create();
    chunk_body body = {0};
    require(encoder != NULL && chunk_encode(encoder, rows, count, width, &body));
    return body;
}

static void require_round_trip(const cell *column, size_t count) {
    cell *again = malloc(count * sizeof(cell));
    require(again != NULL && chunk_decode(decoder, encode(column, count, 1), count, 0, again));
    require(memcmp(again, column, count * sizeof(cell)) == 0);
    free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    uint16_t count = 0;
    if (length < sizeof count + sizeof(cell)) {
        return 0;
    }
    memcpy(&count, bytes, sizeof count);
    chunk_body body = {bytes + sizeof count, length - sizeof count};
    decoder = decoder ? decoder : chunk_decoder_create();
    cell *values = malloc(count ? count * sizeof(cell) : 1);
    require(decoder != NULL && values != NULL);
    for (int column = 0; column <= WIDTH; column++) {
        if (chunk_decode(decoder, body, count, column, values) && count > 0) {
            require_round_trip(values, count);
        }
    }
    free(values);

    static cell raw[CHUNK_ROWS];
    size_t cells = body.size < sizeof raw ? body.size / sizeof(cell) : CHUNK_ROWS;
    memcpy(raw, body.bytes, cells * sizeof(cell));
    require_round_trip(raw, cells);
    return 0;
}

void fuzz_seeds(fuzz_seed_sink *add) {
    static cell rows[SEED_ROWS][WIDTH];
    for (int64_t i = 0; i < SEED_ROWS; i++) {
        rows[i][0].integer = 7;
        rows[i][1].integer = 1000000 + i * 1000 + i * i % 13;
        rows[i][2].integer = i % 3 ? i % 5 * 512 : CELL_NULL;
        rows[i][3].real = (double)i / 7;
    }
    static const uint16_t counts[] = {1, 20, SEED_ROWS};
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        chunk_body body = encode(rows[0], counts[i], WIDTH);
        static uint8_t seed[sizeof rows];
        memcpy(mempcpy(seed, &counts[i], sizeof counts[i]), body.bytes, body.size);
        add(seed, sizeof counts[i] + body.size);
    }
}
