#include "store/packed/codec.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct chunk_decoder {
    ZSTD_DCtx *decompressor;
    uint8_t planes[(1 + MAX_PLANES) * CHUNK_ROWS];
};

int64_t chunk_checksum(chunk_body body) {
    return (int64_t)XXH3_64bits(body.bytes, body.size);
}

chunk_decoder *chunk_decoder_create(void) {
    chunk_decoder *decoder = malloc(sizeof *decoder);
    if (decoder == NULL || (decoder->decompressor = ZSTD_createDCtx()) == NULL) {
        free(decoder);
        return NULL;
    }
    return decoder;
}

void chunk_decoder_destroy(chunk_decoder *decoder) {
    if (decoder != NULL) {
        ZSTD_freeDCtx(decoder->decompressor);
        free(decoder);
    }
}

/* Returns the column's frames, or NULL. */
static const uint8_t *find_column(chunk_body body, int column, column_header *header) {
    for (size_t at = 0; body.size - at >= sizeof *header; at += header->size) {
        memcpy(header, body.bytes + at, sizeof *header);
        at += sizeof *header;
        if (header->size > body.size - at || header->planes > MAX_PLANES || header->shift > 63 ||
            header->coding > (CODING_PRESENCE | CODING_DELTAS)) {
            break;
        }
        if (column-- == 0) {
            return body.bytes + at;
        }
    }
    return NULL;
}

static void join_planes(const uint8_t *restrict bytes, size_t count, size_t planes,
                        uint64_t *restrict codes) {
    for (size_t i = 0; i < count; i++) {
        codes[i] = planes ? bytes[i] : 0;
    }
    for (size_t plane = 1; plane < planes; plane++) {
        for (size_t i = 0; i < count; i++) {
            codes[i] |= (uint64_t)bytes[plane * count + i] << plane * 8;
        }
    }
}

static void codes_to_values(column_header header, uint64_t *codes, size_t count) {
    uint64_t value = header.base;
    if (header.coding & CODING_DELTAS) {
        for (size_t i = 0; i < count; i++) {
            value += (codes[i] >> 1 ^ -(codes[i] & 1)) << header.shift;
            codes[i] = value;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            codes[i] = value + (codes[i] << header.shift);
        }
    }
}

/* Moves the first `kept` values to their rows, from the end. The choice is made without a branch,
 * since presence is often as good as random. */
static void spread(const uint8_t *presence, size_t count, size_t kept, uint64_t *values) {
    for (size_t row = count; row-- > 0;) {
        uint64_t is_present = presence[row] != 0;
        kept -= is_present;
        values[row] = (values[kept] & -is_present) | ((uint64_t)CELL_NULL & (is_present - 1));
    }
}

bool chunk_decode(chunk_decoder *decoder, chunk_body body, size_t count, int column, cell *values) {
    column_header header;
    const uint8_t *frames = find_column(body, column, &header);
    if (frames == NULL || count > CHUNK_ROWS) {
        return false;
    }
    size_t size = ZSTD_decompressDCtx(decoder->decompressor, decoder->planes,
                                      sizeof decoder->planes, frames, header.size);
    size_t presence = header.coding & CODING_PRESENCE ? count : 0;
    if (ZSTD_isError(size) || size < presence) {
        return false;
    }
    size_t kept = count;
    for (size_t row = 0; row < presence; row++) {
        kept -= decoder->planes[row] == 0;
    }
    if (size != presence + header.planes * kept) {
        return false;
    }
    uint64_t *codes = (uint64_t *)values;
    join_planes(decoder->planes + presence, kept, header.planes, codes);
    codes_to_values(header, codes, kept);
    if (kept < count) {
        spread(decoder->planes, count, kept, codes);
    }
    return true;
}
