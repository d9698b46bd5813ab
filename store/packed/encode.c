#include "store/packed/codec.h"

#include "base/array.h"

#include <string.h>
#include <zstd.h>

enum {
    /* Below this, a frame and a Huffman table for each plane cost more than they save. */
    LEAST_VALUES_FOR_OWN_FRAMES = 256,
    SAMPLE_STEP = 31, /* a prime, so that it is out of step with short cycles */
    COMPRESSION_LEVEL = 1,
    LEAST_MATCH = 7 /* planes hold few short matches that pay, and each costs time */
};

struct chunk_encoder {
    ZSTD_CCtx *compressor;
    ARRAY(uint8_t) body;
    uint64_t values[CHUNK_ROWS], codes[CHUNK_ROWS];
    uint8_t planes[(1 + MAX_PLANES) * CHUNK_ROWS];
};

chunk_encoder *chunk_encoder_create(void) {
    chunk_encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder == NULL || (encoder->compressor = ZSTD_createCCtx()) == NULL) {
        free(encoder);
        return NULL;
    }
    ZSTD_CCtx_setParameter(encoder->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(encoder->compressor, ZSTD_c_minMatch, LEAST_MATCH);
    return encoder;
}

void chunk_encoder_destroy(chunk_encoder *encoder) {
    if (encoder != NULL) {
        ZSTD_freeCCtx(encoder->compressor);
        array_free(&encoder->body);
        free(encoder);
    }
}

static unsigned bit_length(uint64_t code) {
    return code ? 64U - (unsigned)__builtin_clzll(code) : 0;
}

static uint64_t zigzag(uint64_t delta, unsigned shift) {
    int64_t step = (int64_t)delta >> shift;
    return (uint64_t)step << 1 ^ (uint64_t)(step >> 63);
}

static bool is_constant(const cell *column, size_t count, size_t width) {
    size_t row = 1;
    while (row < count && column[row * width].integer == column->integer) {
        row++;
    }
    return row == count;
}

/* Keeps the values that are not null, and returns their number. Sets the least as the base. */
static size_t gather(const cell *restrict column, size_t count, size_t width,
                     uint64_t *restrict values, uint8_t *restrict presence, column_header *header) {
    size_t kept = 0;
    int64_t least = INT64_MAX;
    for (size_t row = 0; row < count; row++) {
        int64_t value = column[row * width].integer;
        values[kept] = (uint64_t)value;
        presence[row] = value != CELL_NULL;
        kept += value != CELL_NULL;
        /* Less one, CELL_NULL wraps round to the greatest. */
        int64_t lowered = (int64_t)((uint64_t)value - 1);
        least = lowered < least ? lowered : least;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < kept; i++) {
        differing |= values[i] ^ values[0];
    }
    header->coding = kept < count ? CODING_PRESENCE : 0;
    header->base = (uint64_t)least + 1;
    header->shift = differing ? (uint8_t)__builtin_ctzll(differing) : 0;
    return kept;
}

static bool deltas_are_shorter(const uint64_t *values, size_t count, const column_header *header) {
    size_t offset_bits = 0;
    size_t delta_bits = 0;
    for (size_t i = 1; i < count; i += count > LEAST_VALUES_FOR_OWN_FRAMES ? SAMPLE_STEP : 1) {
        offset_bits += bit_length((values[i] - header->base) >> header->shift);
        /* The extra bit favours offsets, whose repeats compress better. */
        delta_bits += bit_length(zigzag(values[i] - values[i - 1], header->shift)) + 1;
    }
    return delta_bits < offset_bits;
}

static void make_codes(const uint64_t *restrict values, size_t count, uint64_t *restrict codes,
                       column_header *header) {
    unsigned shift = header->shift;
    uint64_t base = header->base;
    uint64_t bits = 0;
    if (deltas_are_shorter(values, count, header)) {
        header->coding |= CODING_DELTAS;
        header->base = values[0];
        codes[0] = 0;
        for (size_t i = 1; i < count; i++) {
            codes[i] = zigzag(values[i] - values[i - 1], shift);
            bits |= codes[i];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            codes[i] = (values[i] - base) >> shift;
            bits |= codes[i];
        }
    }
    header->planes = (uint8_t)((bit_length(bits) + 7) / 8);
}

static void split_planes(const uint64_t *restrict codes, size_t count, size_t planes,
                         uint8_t *restrict out) {
    for (size_t plane = 0; plane < planes; plane++) {
        for (size_t i = 0; i < count; i++) {
            out[plane * count + i] = (uint8_t)(codes[i] >> plane * 8);
        }
    }
}

static bool add_frame(chunk_encoder *encoder, const uint8_t *bytes, size_t size) {
    size_t room = ZSTD_compressBound(size);
    if (size == 0 || !array_reserve(&encoder->body, encoder->body.count + room)) {
        return size == 0;
    }
    size_t written = ZSTD_compress2(encoder->compressor, encoder->body.items + encoder->body.count,
                                    room, bytes, size);
    encoder->body.count += ZSTD_isError(written) ? 0 : written;
    return !ZSTD_isError(written);
}

static bool add_planes(chunk_encoder *encoder, const cell *column, size_t count, size_t width,
                       column_header *header) {
    size_t kept = gather(column, count, width, encoder->values, encoder->planes, header);
    size_t presence = kept < count ? count : 0;
    make_codes(encoder->values, kept, encoder->codes, header);
    split_planes(encoder->codes, kept, header->planes, encoder->planes + presence);
    if (kept < LEAST_VALUES_FOR_OWN_FRAMES) {
        return add_frame(encoder, encoder->planes, presence + header->planes * kept);
    }
    bool added = add_frame(encoder, encoder->planes, presence);
    for (size_t plane = 0; added && plane < header->planes; plane++) {
        added = add_frame(encoder, encoder->planes + presence + plane * kept, kept);
    }
    return added;
}

bool chunk_encode(chunk_encoder *encoder, const cell *rows, size_t count, size_t width,
                  chunk_body *body) {
    encoder->body.count = 0;
    for (const cell *column = rows; column < rows + width; column++) {
        column_header header = {.base = (uint64_t)column->integer};
        size_t frames = encoder->body.count + sizeof header;
        if (!array_reserve(&encoder->body, frames)) {
            return false;
        }
        encoder->body.count = frames;
        if (!is_constant(column, count, width) &&
            !add_planes(encoder, column, count, width, &header)) {
            return false;
        }
        header.size = (uint32_t)(encoder->body.count - frames);
        memcpy(encoder->body.items + frames - sizeof header, &header, sizeof header);
    }
    *body = (chunk_body){encoder->body.items, encoder->body.count};
    return true;
}
