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
    uint8_t planes[CHUNK_ROWS];
    size_t waiting; /* bytes of `planes` that are not compressed yet */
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

static uint64_t zigzag(uint64_t delta) {
    return delta << 1 ^ -(delta >> 63);
}

/* Returns the bits in which the values differ. It has no comparison, so that it vectorizes. */
static uint64_t survey(const uint64_t *values, size_t count, bool *has_nulls) {
    uint64_t differing = 0;
    uint64_t lowest_bits = 0;
    for (size_t i = 0; i < count; i++) {
        differing |= values[i] ^ values[0];
        lowest_bits |= values[i] & -values[i];
    }
    *has_nulls = lowest_bits & (uint64_t)CELL_NULL;
    return differing;
}

/* Returns the number of values that are left. */
static size_t drop_nulls(const uint64_t *restrict cells, size_t count, uint64_t *restrict values,
                         uint8_t *restrict presence) {
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        values[kept] = cells[row];
        kept += cells[row] != (uint64_t)CELL_NULL;
    }
    for (size_t row = 0; row < count; row++) {
        presence[row] = (uint8_t)(~(cells[row] & -cells[row]) >> 63);
    }
    return kept;
}

static uint64_t least(const uint64_t *values, size_t count, size_t step) {
    int64_t found = INT64_MAX;
    for (size_t i = 0; i < count; i += step) {
        found = (int64_t)values[i] < found ? (int64_t)values[i] : found;
    }
    return (uint64_t)found;
}

static bool deltas_are_shorter(const uint64_t *values, size_t count, unsigned shift) {
    size_t step = count > LEAST_VALUES_FOR_OWN_FRAMES ? SAMPLE_STEP : 1;
    uint64_t base = least(values, count, step);
    size_t offset_bits = 0;
    size_t delta_bits = 0;
    for (size_t i = 0; i + 1 < count; i += step) {
        offset_bits += bit_length((values[i] - base) >> shift);
        /* The extra bit favours offsets, whose repeats compress better. */
        delta_bits += bit_length(zigzag(values[i + 1] - values[i]) >> shift) + 1;
    }
    return delta_bits < offset_bits;
}

static void make_codes(const uint64_t *restrict values, size_t count, uint64_t *restrict codes,
                       column_header *header) {
    unsigned shift = header->shift;
    uint64_t bits = 0;
    if (deltas_are_shorter(values, count, shift)) {
        header->coding |= CODING_DELTAS;
        header->base = values[0];
        codes[0] = 0;
        for (size_t i = 1; i < count; i++) {
            codes[i] = zigzag(values[i] - values[i - 1]) >> shift;
            bits |= codes[i];
        }
    } else {
        uint64_t base = header->base = least(values, count, 1);
        for (size_t i = 0; i < count; i++) {
            codes[i] = (values[i] - base) >> shift;
            bits |= codes[i];
        }
    }
    header->bits = (uint8_t)bit_length(bits);
}

static void fold_once(uint8_t *restrict low, const uint8_t *restrict high, size_t count,
                      unsigned width) {
    for (size_t i = 0; i < count; i++) {
        low[i] |= (uint8_t)(high[i] << width);
    }
}

static bool compress_waiting(chunk_encoder *encoder) {
    size_t room = ZSTD_compressBound(encoder->waiting);
    if (encoder->waiting == 0 || !array_reserve(&encoder->body, encoder->body.count + room)) {
        return encoder->waiting == 0;
    }
    size_t written = ZSTD_compress2(encoder->compressor, encoder->body.items + encoder->body.count,
                                    room, encoder->planes, encoder->waiting);
    encoder->body.count += ZSTD_isError(written) ? 0 : written;
    encoder->waiting = 0;
    return !ZSTD_isError(written);
}

/* Takes the `count` entries that were written after the waiting planes. */
static bool add_plane(chunk_encoder *encoder, size_t count, unsigned width) {
    uint8_t *plane = encoder->planes + encoder->waiting;
    size_t size = count;
    for (; width < 8; width *= 2) {
        fold_once(plane, plane + (size + 1) / 2, size / 2, width);
        size = (size + 1) / 2;
    }
    encoder->waiting += size;
    return count < LEAST_VALUES_FOR_OWN_FRAMES || compress_waiting(encoder);
}

static void take_bytes(const uint64_t *restrict codes, size_t count, unsigned shift,
                       uint8_t *restrict plane) {
    for (size_t i = 0; i < count; i++) {
        plane[i] = (uint8_t)(codes[i] >> shift);
    }
}

static bool add_column(chunk_encoder *encoder, const uint64_t *values, size_t count,
                       column_header *header) {
    header->base = values[0];
    if (memcmp(values, values + 1, (count - 1) * sizeof *values) == 0) {
        return true;
    }
    bool has_nulls = false;
    uint64_t differing = survey(values, count, &has_nulls);
    bool added = true;
    if (has_nulls) {
        size_t kept = drop_nulls(values, count, encoder->values, encoder->planes);
        header->coding = CODING_PRESENCE;
        added = add_plane(encoder, count, 1);
        values = encoder->values;
        count = kept;
        differing = survey(values, count, &has_nulls);
        header->base = values[0];
    }
    if (differing != 0) {
        header->shift = (uint8_t)__builtin_ctzll(differing);
        make_codes(values, count, encoder->codes, header);
    }
    for (unsigned done = 0; added && done < header->bits; done += 8) {
        take_bytes(encoder->codes, count, done, encoder->planes + encoder->waiting);
        added = add_plane(encoder, count, plane_width(header->bits - done));
    }
    return added && compress_waiting(encoder);
}

bool chunk_encode(chunk_encoder *encoder, const chunk_column *columns, size_t count, size_t width,
                  chunk_body *body) {
    encoder->body.count = encoder->waiting = 0;
    for (size_t column = 0; column < width; column++) {
        column_header header = {0};
        size_t frames = encoder->body.count + sizeof header;
        if (!array_reserve(&encoder->body, frames)) {
            return false;
        }
        encoder->body.count = frames;
        if (!add_column(encoder, (const uint64_t *)columns[column].cells, count, &header)) {
            return false;
        }
        header.size = (uint32_t)(encoder->body.count - frames);
        memcpy(encoder->body.items + frames - sizeof header, &header, sizeof header);
    }
    *body = (chunk_body){encoder->body.items, encoder->body.count};
    return true;
}
