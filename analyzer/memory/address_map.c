/* An arena as a grid of slices of time by bands of addresses, with the share of each cell that was
 * live and reserved. One walk finds the addresses in use, so that the gaps between segments take no
 * room on the axis. Another marks the corners of each change, and running sums fill the grid. */
#include "analyzer/memory/memory.h"
#include "analyzer/memory/span_set.h"

static const char names[] =
    "arena slice band start_ns duration_ns address offset bytes live~ reserved~";

enum {
    MOST_PIECES = 4096,
    MOST_CELLS = 1 << 22
};

typedef enum {
    LIVE,
    RESERVED,
    LAYERS
} layer;

typedef struct {
    span_set used;
    uint64_t grain;     /* `used` is rounded out to multiples of this plus one */
    ordered_map pieces; /* of the axis: address -> offset */
    uint64_t band_bytes;
    int64_t bands;
    double *cells;
    bool is_chosen;
} sheet;

typedef struct {
    walk mine;
    slicing slices;
    sheet *sheets;
} atlas;

static sheet *sheet_of(void *context, const arena_state *arena) {
    atlas *self = context;
    sheet *own = &self->sheets[replay_index(&self->mine.run, arena)];
    return own->is_chosen && arena->timing != ARENA_FUTURE ? own : NULL;
}

/* ---- The axis ---- */

static bool include(sheet *own, span range) {
    range =
        (span){range.start & ~own->grain, higher(range.end, ((range.end - 1) | own->grain) + 1)};
    span known = span_set_from(&own->used, range.start);
    return (known.start <= range.start && known.end >= range.end) ||
           (span_set_remove(&own->used, range) && span_set_add(&own->used, range, EVERYWHERE));
}

static bool coarsen(sheet *own) {
    span_set fine = own->used;
    own->used = (span_set){0};
    own->grain = own->grain * 4 + 3;
    bool done = true;
    for (span piece = {0}; done && span_bytes(piece = span_set_from(&fine, piece.end)) > 0;) {
        done = include(own, piece);
    }
    span_set_free(&fine);
    return done;
}

static bool note_room(void *context, const arena_state *arena, span room, int change) {
    sheet *own = change > 0 && span_bytes(room) > 0 ? sheet_of(context, arena) : NULL;
    return own == NULL || (include(own, room) && (own->used.count <= MOST_PIECES || coarsen(own)));
}

static bool lay_out(sheet *own, int64_t slices, int64_t most_bands) {
    uint64_t total = 0;
    for (span piece = {0}; span_bytes(piece = span_set_from(&own->used, piece.end)) > 0;) {
        ordered_cursor cursor;
        ordered_seek(&own->pieces, piece.start, &cursor);
        if (!ordered_insert(&own->pieces, &cursor,
                            (ordered_entry){.key = piece.start, .value = total})) {
            return false;
        }
        total += span_bytes(piece);
    }
    own->is_chosen = total > 0;
    own->band_bytes = (total - 1) / (uint64_t)most_bands + 1;
    own->bands = own->is_chosen ? (int64_t)((total - 1) / own->band_bytes) + 1 : 0;
    return !own->is_chosen ||
           (own->cells = calloc((size_t)(slices * own->bands * LAYERS), sizeof(double))) != NULL;
}

static uint64_t offset_of(const sheet *own, uint64_t address) {
    ordered_cursor cursor;
    const ordered_entry *piece = ordered_seek(&own->pieces, address, &cursor);
    piece = piece ? piece : ordered_before(&cursor);
    return piece ? piece->value + address - piece->key : 0;
}

/* ---- The grid ---- */

static double *cell_at(const sheet *own, int64_t slice, int64_t band) {
    return &own->cells[(slice * own->bands + band) * LAYERS];
}

/* From now on, everything from `offset` up gains `weight`. */
static void mark_corner(const atlas *self, sheet *own, layer which, uint64_t offset,
                        double weight) {
    const slicing *slices = &self->slices;
    int64_t slice = slicing_index(slices, self->mine.now_ns);
    double late = (double)add_clamped(self->mine.now_ns, -slicing_start(slices, slice)) /
                  (double)slices->length_ns;
    late = fmin(fmax(late, 0), 1);
    int64_t band = (int64_t)lower(offset / own->band_bytes, (uint64_t)own->bands);
    double high = (double)(offset % own->band_bytes) / (double)own->band_bytes;
    for (int later = 0; later < 2 && slice + later < slices->count; later++) {
        for (int above = 0; above < 2 && band + above < own->bands; above++) {
            cell_at(own, slice + later, band + above)[which] +=
                weight * (later ? late : 1 - late) * (above ? high : 1 - high);
        }
    }
}

static bool mark(void *context, const arena_state *arena, layer which, span room, int change) {
    sheet *own = sheet_of(context, arena);
    if (own != NULL) {
        uint64_t offset = offset_of(own, room.start);
        mark_corner(context, own, which, offset, change);
        mark_corner(context, own, which, offset + span_bytes(room), -change);
    }
    return true;
}

static bool mark_block(void *context, const arena_state *arena, span room, int change) {
    return mark(context, arena, LIVE, room, change);
}

static bool mark_segment(void *context, const arena_state *arena, span room, int change) {
    return mark(context, arena, RESERVED, room, change);
}

/* Rounding hides what the running sums leave of marks that cancel. */
static cell share_of(double sum) {
    return real_to_cell(fmin(fmax(round(sum * 1e6) / 1e6, 0), 1));
}

static void write_cells(const atlas *self, const sheet *own, const arena_state *arena,
                        relation *rows) {
    ordered_cursor cursor;
    ordered_seek(&own->pieces, 0, &cursor);
    const ordered_entry *piece = ordered_next(&cursor);
    const ordered_entry *next = ordered_next(&cursor);
    for (int64_t band = 0; band < own->bands; band++) {
        uint64_t offset = (uint64_t)band * own->band_bytes;
        for (; next != NULL && next->value <= offset; next = ordered_next(&cursor)) {
            piece = next;
        }
        double running[LAYERS] = {0};
        for (int64_t slice = 0; slice < self->slices.count; slice++) {
            double *sums = cell_at(own, slice, band);
            for (layer which = 0; which < LAYERS; which++) {
                running[which] += sums[which];
                sums[which] =
                    running[which] + (band > 0 ? cell_at(own, slice, band - 1)[which] : 0);
            }
            cell row[] = {{arena->identity.id},
                          {slice},
                          {band},
                          {slicing_start(&self->slices, slice)},
                          {(int64_t)self->slices.length_ns},
                          {(int64_t)(piece->key + offset - piece->value)},
                          {(int64_t)offset},
                          {(int64_t)own->band_bytes},
                          share_of(sums[LIVE]),
                          arena->figures.had_segments ? share_of(sums[RESERVED])
                                                      : (cell){CELL_NULL}};
            relation_append(rows, row, 1);
        }
    }
}

static bool choose_sheets(atlas *self, const memory_request *request, failure *error) {
    int64_t cells = 0;
    for (size_t index = 0; index < self->mine.run.arenas.count; index++) {
        const arena_state *arena = &self->mine.run.arenas.items[index].state;
        self->sheets[index].is_chosen =
            memory_chooses(request, arena) && arena->identity.layout != ARENA_LAYOUT_PAGED;
        cells += self->sheets[index].is_chosen ? request->slices * request->bands : 0;
        if (cells > MOST_CELLS) {
            return fail(error,
                        "the maps would have over %d cells; ask for fewer arenas, slices or bands",
                        MOST_CELLS);
        }
    }
    return true;
}

const char *memory_address_map(const memory_request *request, failure *error) {
    atlas self = {.mine.run.options = {
                      .context = &self, .room_changed = note_room, .segment_changed = note_room}};
    bool done = walk_open(&self.mine, request->opened, error);
    size_t count = self.mine.run.arenas.count;
    done = done && (self.sheets = calloc(count + 1, sizeof *self.sheets)) != NULL &&
           choose_sheets(&self, request, error) && walk_finish(&self.mine, error);
    if (done) {
        self.slices = slicing_of(walk_extent(&self.mine), request->slices);
    }
    walk_close(&self.mine);

    for (size_t index = 0; done && index < count; index++) {
        done = lay_out(&self.sheets[index], self.slices.count, request->bands);
    }
    self.mine =
        (walk){.run.options = {
                   .context = &self, .room_changed = mark_block, .segment_changed = mark_segment}};
    done = done && walk_open(&self.mine, request->opened, error) && walk_finish(&self.mine, error);

    relation rows = memory_table_begin(request, names);
    for (size_t index = 0; self.sheets != NULL && index < count; index++) {
        sheet *own = &self.sheets[index];
        if (done) {
            write_cells(&self, own, &self.mine.run.arenas.items[index].state, &rows);
        }
        span_set_free(&own->used);
        ordered_free(&own->pieces);
        free(own->cells);
    }
    free(self.sheets);
    walk_close(&self.mine);
    return memory_table_end(request, names, &rows, done, error);
}
