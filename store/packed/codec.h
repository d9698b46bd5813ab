/* Turns rows into the body of a chunk and back, losing no bit.
 *
 * A body is its columns one after another, each a `column_header` and then `size` bytes of zstd
 * frames. Decompressed, these hold planes. With PRESENCE, the first has a bit per row, which is 0
 * for CELL_NULL. Each other value has a code of `bits` bits, whose bytes lie in a plane each, least
 * significant first:
 *
 *     without DELTAS   value = base + (code << shift)
 *     with DELTAS      value = previous value + (unzigzag(code) << shift), starting from base
 *
 * A plane whose entries have 4 bits or fewer is folded: its second half is shifted up and laid over
 * its first, until bytes are full.
 *
 * A real is treated as its 64 bits. Arithmetic wraps, and numbers are little-endian.
 */
#ifndef WARPLOG_STORE_PACKED_CODEC_H
#define WARPLOG_STORE_PACKED_CODEC_H

#include "schema/tables.h"

#include <stddef.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they lie");

enum {
    CHUNK_ROWS = 8192 /* at most */
};

enum {
    CODING_PRESENCE = 1,
    CODING_DELTAS = 2
};

typedef struct __attribute__((packed)) {
    uint8_t coding, shift, bits;
    uint32_t size;
    uint64_t base;
} column_header;

/* The padding keeps the cells of one row out of one set of the cache. */
typedef struct {
    cell cells[CHUNK_ROWS], padding[8];
} chunk_column;

typedef struct {
    const uint8_t *bytes;
    size_t size;
} chunk_body;

/* The bits in each entry of a plane, where `bits` of the codes are left: 1, 2, 4 or 8. */
static inline unsigned plane_width(unsigned bits) {
    return bits > 4 ? 8 : bits > 2 ? 4 : bits;
}

static inline size_t plane_size(size_t count, unsigned width) {
    return (count * width + 7) / 8;
}

int64_t chunk_checksum(chunk_body body);

/* ---- encode.c ---- */

typedef struct chunk_encoder chunk_encoder;

/* NULL when out of memory. */
chunk_encoder *chunk_encoder_create(void);
void chunk_encoder_destroy(chunk_encoder *encoder);
/* Takes `width` columns of from 1 to CHUNK_ROWS rows. The body lasts until the next call. False
 * when out of memory. */
bool chunk_encode(chunk_encoder *encoder, const chunk_column *columns, size_t count, size_t width,
                  chunk_body *body);

/* ---- decode.c ---- */

typedef struct chunk_decoder chunk_decoder;

chunk_decoder *chunk_decoder_create(void);
void chunk_decoder_destroy(chunk_decoder *decoder);
/* Fills `count` values. Safe on any bytes, and false where they are no such chunk. */
bool chunk_decode(chunk_decoder *decoder, chunk_body body, size_t count, int column, cell *values);

#endif
