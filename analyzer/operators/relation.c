#include "analyzer/operators/relation.h"

#include <string.h>
#include <sys/param.h>

enum {
    CHUNK_CELLS = CHUNK_BYTES / sizeof(cell)
};

relation relation_empty(spill *pool, size_t width) {
    return (relation){.pool = pool, .width = width};
}

static void add_chunk(relation *rows, chunk kept) {
    if (!array_push(&rows->chunks, kept)) {
        spill_release(rows->pool, &kept);
        spill_fail_memory(rows->pool);
    }
}

void relation_seal(relation *rows) {
    if (rows->tail_cells > 0) {
        size_t bytes = rows->tail_cells * sizeof(cell);
        cell *fitted = bytes < CHUNK_BYTES / 2 ? realloc(rows->tail, bytes) : NULL;
        add_chunk(rows, spill_keep(rows->pool, fitted ? fitted : rows->tail, bytes, rows->width));
        rows->tail = NULL;
        rows->tail_cells = 0;
    }
}

void relation_append(relation *rows, const cell *cells, size_t count) {
    size_t width = rows->width;
    while (count > 0) {
        if (rows->tail == NULL && (rows->tail = malloc(CHUNK_BYTES)) == NULL) {
            spill_fail_memory(rows->pool);
            return;
        }
        size_t taken = count == 1 ? 1 : MIN(count, (CHUNK_CELLS - rows->tail_cells) / width);
        memcpy(rows->tail + rows->tail_cells, cells, taken * width * sizeof(cell));
        rows->tail_cells += taken * width;
        rows->count += taken;
        cells += taken * width;
        count -= taken;
        if (rows->tail_cells + width > CHUNK_CELLS) {
            relation_seal(rows);
        }
    }
}

void relation_absorb(relation *rows, relation *other) {
    relation_seal(rows);
    relation_seal(other);
    for (size_t i = 0; i < other->chunks.count; i++) {
        add_chunk(rows, other->chunks.items[i]);
    }
    rows->count += other->count;
    other->chunks.count = 0;
    relation_free(other);
}

void relation_free(relation *rows) {
    for (size_t i = 0; i < rows->chunks.count; i++) {
        spill_release(rows->pool, &rows->chunks.items[i]);
    }
    array_free(&rows->chunks);
    free(rows->tail);
    *rows = relation_empty(rows->pool, rows->width);
}

bool relation_next_chunk(relation_reader *reader) {
    relation *rows = reader->rows;
    reader->at = reader->end = NULL;
    while (reader->next_chunk < rows->chunks.count) {
        if (reader->consumes && reader->next_chunk > 0) {
            spill_release(rows->pool, &rows->chunks.items[reader->next_chunk - 1]);
        }
        const chunk *next = &rows->chunks.items[reader->next_chunk++];
        reader->at = next->bytes > 0 ? spill_fetch(rows->pool, next, &reader->buffer) : NULL;
        if (reader->at != NULL) {
            reader->end = reader->at + next->bytes / sizeof(cell);
            return true;
        }
    }
    return false;
}

void relation_reader_free(relation_reader *reader) {
    free(reader->buffer);
    *reader = (relation_reader){.rows = reader->rows};
}

cell *cell_array_extend(cell_array *cells, size_t count, spill *pool) {
    if (!array_reserve(cells, cells->count + count)) {
        spill_fail_memory(pool);
        return NULL;
    }
    cells->count += count;
    return cells->items + cells->count - count;
}
