/* Writes the packed layout. A batch becomes a chunk, in the same transaction that would hold its
 * rows, and no chunk is ever rewritten. A full batch is encoded on another thread while the next
 * one fills. */
#include "store/writer.h"

#include "base/embedded.h"
#include "store/packed/module.h"

void store_use_packed_layout(store *trace) {
    writer_execute(trace, embedded_find(schema_files, PACKED_SCHEMA_FILE)->text);
    for (int table = 0; table < TABLE_COUNT; table++) {
        const char *name = schema_tables[table].name;
        if (schema_tables[table].holds_events) {
            writer_execute_format(
                trace, "DROP TABLE %s; CREATE VIRTUAL TABLE %s USING " PACKED_MODULE, name, name);
        }
    }
    trace->is_packed = true;
}

static bool prepare(store *trace) {
    return trace->insert_chunk != NULL ||
           (writer_prepare(trace, "INSERT OR FAIL INTO packed_bodies VALUES (NULL, ?, ?)",
                           &trace->insert_body) &&
            writer_prepare(trace,
                           "INSERT OR FAIL INTO packed_chunks VALUES (?1, ?2 + coalesce((SELECT "
                           "max(last_row) FROM packed_chunks WHERE event_table = ?1), 0), ?2, ?3, "
                           "?4, last_insert_rowid())",
                           &trace->insert_chunk));
}

static void encode(void *context) {
    pending_chunk *chunk = context;
    int64_t earliest = INT64_MAX;
    int64_t latest = CELL_NULL;
    for (size_t row = 0; row < chunk->count; row++) {
        int64_t start = chunk->columns[START_COLUMN].cells[row].integer;
        earliest = start < earliest && start != CELL_NULL ? start : earliest;
        latest = start > latest ? start : latest;
    }
    chunk->earliest_ns = earliest;
    chunk->latest_ns = latest;
    chunk->encoder = chunk->encoder ? chunk->encoder : chunk_encoder_create();
    chunk->is_encoded =
        chunk->encoder != NULL && chunk_encode(chunk->encoder, chunk->columns, chunk->count,
                                               (size_t)chunk->table->column_count, &chunk->body);
}

/* Only once its encoding is over. */
static bool insert(store *trace, pending_chunk *chunk) {
    int64_t count = (int64_t)chunk->count;
    chunk->count = 0;
    if (count == 0 || !(chunk->is_encoded || writer_fail_memory(trace)) || !writer_begin(trace) ||
        !prepare(trace)) {
        return !trace->failed;
    }
    sqlite3_bind_int64(trace->insert_body, 1, chunk_checksum(chunk->body));
    sqlite3_bind_blob64(trace->insert_body, 2, chunk->body.bytes, chunk->body.size, SQLITE_STATIC);
    sqlite3_clear_bindings(trace->insert_chunk);
    sqlite3_bind_text(trace->insert_chunk, 1, chunk->table->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(trace->insert_chunk, 2, count);
    if (chunk->latest_ns != CELL_NULL) {
        sqlite3_bind_int64(trace->insert_chunk, 3, chunk->earliest_ns);
        sqlite3_bind_int64(trace->insert_chunk, 4, chunk->latest_ns);
    }
    return writer_run(trace, trace->insert_body) && writer_run(trace, trace->insert_chunk);
}

bool chunks_write(store *trace, table_id table) {
    row_batch *batch = &trace->batches[table];
    pending_chunk *previous = &trace->chunks[trace->newest_chunk];
    trace->newest_chunk = !trace->newest_chunk;
    pending_chunk *chunk = &trace->chunks[trace->newest_chunk];
    chunk_column *spare = chunk->columns;
    chunk->columns = batch->columns;
    chunk->count = batch->count;
    chunk->table = &schema_tables[table];
    batch->columns = spare;
    if (batch->count == CHUNK_ROWS) {
        background_start(&trace->packer, encode, chunk);
    } else {
        encode(chunk);
        background_wait(&trace->packer);
    }
    return insert(trace, previous);
}

bool chunks_settle(store *trace) {
    background_wait(&trace->packer);
    return insert(trace, &trace->chunks[trace->newest_chunk]);
}

void chunks_free(store *trace) {
    background_free(&trace->packer);
    for (size_t i = 0; i < COUNT_OF(trace->chunks); i++) {
        free(trace->chunks[i].columns);
        chunk_encoder_destroy(trace->chunks[i].encoder);
    }
}

bool chunks_remove_from(store *trace, const char *table, long long first_row) {
    return writer_execute_format(
        trace,
        "DELETE FROM packed_bodies WHERE id IN "
        "(SELECT body FROM packed_chunks WHERE event_table = %Q AND last_row >= %lld);"
        "DELETE FROM packed_chunks WHERE event_table = %Q AND last_row >= %lld",
        table, first_row, table, first_row);
}
