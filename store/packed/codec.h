/* Turns rows into the body of a chunk and back, losing no bit.
 *
 * A body is its columns one after another, each a `column_header` and then `size` bytes of zstd
 * frames. Decompressed, these hold a byte per row (1 for a value, 0 for CELL_NULL) if the column
 * has PRESENCE, and then `planes` runs of a byte per value, least significant first. The planes
 * give a code for each value:
 *
 *     without DELTAS   value = base + (code << shift)
 *     with DELTAS      value = previous value + (unzigzag(code) << shift), starting from base
 *
 * A real is treated as its 64 bits. Arithmetic wraps, and numbers are little-endian.
 */
#ifndef WARPLOG_STORE_PACKED_CODEC_H
#define WARPLOG_STORE_PACKED_CODEC_H

#include "schema/tables.h"

#include <stddef.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they lie");

enum {
    CHUNK_ROWS = 8192, /* at most */
    MAX_PLANES = 8
};

enum {
    CODING_PRESENCE = 1,
    CODING_DELTAS = 2
};

typedef struct __attribute__((packed)) {
    uint8_t coding, shift, planes;
    uint32_t size;
    uint64_t base;
} column_header;

typedef struct {
    const uint8_t *bytes;
    size_t size;
} chunk_body;

int64_t chunk_checksum(chunk_body body);

/* ---- encode.c ---- */

typedef struct chunk_encoder chunk_encoder;

/* NULL when out of memory. */
chunk_encoder *chunk_encoder_create(void);
void chunk_encoder_destroy(chunk_encoder *encoder);
/* Takes from 1 to CHUNK_ROWS rows. The body lasts until the next call. False when out of memory. */
bool chunk_encode(chunk_encoder *encoder, const cell *rows, size_t count, size_t width,
                  chunk_body *body);

/* ---- decode.c ---- */

typedef struct chunk_decoder chunk_decoder;

chunk_decoder *chunk_decoder_create(void);
void chunk_decoder_destroy(chunk_decoder *decoder);
/* Fills `count` values. Safe on any bytes, and false where they are no such chunk. */
bool chunk_decode(chunk_decoder *decoder, chunk_body body, size_t count, int column, cell *values);

#endif
