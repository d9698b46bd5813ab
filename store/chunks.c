/* Writes the packed layout. A batch becomes a chunk, in the same transaction that would hold its
 * rows, and no chunk is ever rewritten. */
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
    if (trace->encoder == NULL && (trace->encoder = chunk_encoder_create()) == NULL) {
        return writer_fail_memory(trace);
    }
    return trace->insert_chunk != NULL ||
           (writer_prepare(trace, "INSERT OR FAIL INTO packed_bodies VALUES (NULL, ?, ?)",
                           &trace->insert_body) &&
            writer_prepare(trace,
                           "INSERT OR FAIL INTO packed_chunks VALUES (?1, ?2 + coalesce((SELECT "
                           "max(last_row) FROM packed_chunks WHERE event_table = ?1), 0), ?2, ?3, "
                           "?4, last_insert_rowid())",
                           &trace->insert_chunk));
}

static void bind_start_bounds(sqlite3_stmt *insert, const row_batch *batch) {
    int64_t earliest = INT64_MAX;
    int64_t latest = CELL_NULL;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t start = batch->columns[START_COLUMN].cells[row].integer;
        earliest = start < earliest && start != CELL_NULL ? start : earliest;
        latest = start > latest ? start : latest;
    }
    if (latest != CELL_NULL) {
        sqlite3_bind_int64(insert, 3, earliest);
        sqlite3_bind_int64(insert, 4, latest);
    }
}

bool chunks_write(store *trace, table_id table) {
    const row_batch *batch = &trace->batches[table];
    size_t width = (size_t)schema_tables[table].column_count;
    chunk_body body;
    if (!prepare(trace) || !chunk_encode(trace->encoder, batch->columns, batch->count, width, &body)) {
        return writer_fail_memory(trace);
    }
    sqlite3_bind_int64(trace->insert_body, 1, chunk_checksum(body));
    sqlite3_bind_blob64(trace->insert_body, 2, body.bytes, body.size, SQLITE_STATIC);
    sqlite3_clear_bindings(trace->insert_chunk);
    sqlite3_bind_text(trace->insert_chunk, 1, schema_tables[table].name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(trace->insert_chunk, 2, (int64_t)batch->count);
    bind_start_bounds(trace->insert_chunk, batch);
    return writer_run(trace, trace->insert_body) && writer_run(trace, trace->insert_chunk);
}

bool chunks_remove_from(store *trace, const char *table, long long first_row) {
    return writer_execute_format(
        trace,
        "DELETE FROM packed_bodies WHERE id IN "
        "(SELECT body FROM packed_chunks WHERE event_table = %Q AND last_row >= %lld);"
        "DELETE FROM packed_chunks WHERE event_table = %Q AND last_row >= %lld",
        table, first_row, table, first_row);
}
