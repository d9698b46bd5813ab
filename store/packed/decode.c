#include "store/packed/codec.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct chunk_decoder {
    ZSTD_DCtx *decompressor;
    uint8_t planes[(1 + sizeof(cell)) * CHUNK_ROWS], presence[CHUNK_ROWS], unfolded[CHUNK_ROWS];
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
        if (header->size > body.size - at || header->bits > 64 || header->shift > 63 ||
            header->coding > (CODING_PRESENCE | CODING_DELTAS)) {
            break;
        }
        if (column-- == 0) {
            return body.bytes + at;
        }
    }
    return NULL;
}

static void unfold_once(uint8_t *restrict low, uint8_t *restrict high, size_t count,
                        unsigned width) {
    for (size_t i = 0; i < count; i++) {
        high[i] = (uint8_t)(low[i] >> width);
        low[i] &= (uint8_t)((1U << width) - 1);
    }
}

/* Returns a byte for each entry, in `room` if need be. */
static const uint8_t *unfold(const uint8_t *plane, size_t count, unsigned width, uint8_t *room) {
    if (width == 8) {
        return plane;
    }
    memcpy(room, plane, plane_size(count, width));
    for (unsigned step = 4; step >= width; step /= 2) {
        size_t half = plane_size(count, width * 4 / step);
        unfold_once(room, room + half, half, step);
    }
    return room;
}

static void add_bytes(const uint8_t *restrict bytes, size_t count, unsigned shift,
                      uint64_t *restrict codes) {
    for (size_t i = 0; i < count; i++) {
        codes[i] |= (uint64_t)bytes[i] << shift;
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
    size_t used = header.coding & CODING_PRESENCE ? plane_size(count, 1) : 0;
    if (ZSTD_isError(size) || size < used) {
        return false;
    }
    size_t kept = count;
    if (used > 0) {
        unfold(decoder->planes, count, 1, decoder->presence);
        for (size_t row = 0; row < count; row++) {
            kept -= decoder->presence[row] == 0;
        }
    }
    uint64_t *codes = memset(values, 0, kept * sizeof *values);
    for (unsigned done = 0; done < header.bits; done += 8) {
        unsigned width = plane_width(header.bits - done);
        const uint8_t *plane = decoder->planes + used;
        used += plane_size(kept, width);
        if (used > size) {
            return false;
        }
        add_bytes(unfold(plane, kept, width, decoder->unfolded), kept, done, codes);
    }
    codes_to_values(header, codes, kept);
    if (kept < count) {
        spread(decoder->presence, count, kept, codes);
    }
    return used == size;
}
