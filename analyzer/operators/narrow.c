/* A column is stored as the bits that its values share, the number of low bytes in which they
 * differ, and those bytes of each. */
#include "analyzer/operators/narrow.h"

#include "store/scan.h"

#include <endian.h>
#include <string.h>

_Static_assert(SCAN_MAX_COLUMNS *(sizeof(cell) + 1) + sizeof(cell) <= NARROW_SLACK, "it fits");

/* Makes the sign the lowest bit, so that a null differs little from small numbers. */
static uint64_t rotate(uint64_t bits) {
    return bits << 1 | bits >> 63;
}

static void put_word(unsigned char *at, uint64_t word) {
    word = htole64(word);
    memcpy(at, &word, sizeof word);
}

static uint64_t get_word(const unsigned char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static size_t differing_bytes(const cell *values, size_t count, size_t width) {
    uint64_t differences = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        differences |= (uint64_t)(values[row * width].integer ^ values->integer);
    }
    return differences == 0 ? 0 : sizeof(cell) - (size_t)__builtin_clzll(rotate(differences)) / 8;
}

/* Whole words are stored, and each overwrites what the one before it didn't need. */
size_t narrow_rows(const cell *rows, size_t count, size_t width, unsigned char *out) {
    unsigned char *at = out;
    for (const cell *values = rows; values < rows + width; values++) {
        size_t bytes = differing_bytes(values, count, width);
        put_word(at, rotate((uint64_t)values->integer));
        at += sizeof(cell);
        *at++ = (unsigned char)bytes;
        size_t stored = bytes > 0 ? count : 0;
#pragma GCC unroll 4
        for (size_t row = 0; row < stored; row++, at += bytes) {
            put_word(at, rotate((uint64_t)values[row * width].integer));
        }
    }
    put_word(at, 0); /* since the last value is read as a whole word too */
    return (size_t)(at - out) + sizeof(cell);
}

void widen_rows(const unsigned char *in, size_t count, size_t width, cell *rows) {
    for (cell *values = rows; values < rows + width; values++) {
        size_t bytes = in[sizeof(cell)];
        uint64_t mask = bytes < sizeof(cell) ? (UINT64_C(1) << 8 * bytes) - 1 : UINT64_MAX;
        uint64_t shared = get_word(in) & ~mask;
        in += sizeof(cell) + 1;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++, in += bytes) {
            uint64_t rotated = shared | (get_word(in) & mask);
            values[row * width].integer = (int64_t)(rotated >> 1 | rotated << 63);
        }
    }
}
