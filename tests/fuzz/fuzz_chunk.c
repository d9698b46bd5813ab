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

static chunk_body encode(const chunk_column *columns, size_t count, size_t width) {
    encoder = encoder ? encoder : chunk_encoder_create();
    chunk_body body = {0};
    require(encoder != NULL && chunk_encode(encoder, columns, count, width, &body));
    return body;
}

static void require_round_trip(const void *cells, size_t count) {
    static chunk_column column;
    memcpy(column.cells, cells, count * sizeof(cell));
    cell *again = malloc(count * sizeof(cell));
    require(again != NULL && chunk_decode(decoder, encode(&column, count, 1), count, 0, again));
    require(memcmp(again, cells, count * sizeof(cell)) == 0);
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
    size_t cells = body.size / sizeof(cell);
    require_round_trip(body.bytes, cells < CHUNK_ROWS ? cells : CHUNK_ROWS);
    return 0;
}

void fuzz_seeds(fuzz_seed_sink *add) {
    static chunk_column columns[WIDTH];
    for (int64_t i = 0; i < SEED_ROWS; i++) {
        columns[0].cells[i].integer = 7;
        columns[1].cells[i].integer = 1000000 + i * 1000 + i * i % 13;
        columns[2].cells[i].integer = i % 3 ? i % 5 * 512 : CELL_NULL;
        columns[3].cells[i].real = (double)i / 7;
    }
    static const uint16_t counts[] = {1, 20, SEED_ROWS};
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        chunk_body body = encode(columns, counts[i], WIDTH);
        static uint8_t seed[sizeof columns];
        memcpy(mempcpy(seed, &counts[i], sizeof counts[i]), body.bytes, body.size);
        add(seed, sizeof counts[i] + body.size);
    }
}
