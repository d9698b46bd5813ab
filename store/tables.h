/* The description of each table, as generated from schema/. */
#ifndef WARPLOG_STORE_TABLES_H
#define WARPLOG_STORE_TABLES_H

#include "schema/tables.h"

/* The position of `start_ns` in every event table. */
enum {
    START_COLUMN = 1
};

extern const table_description schema_tables[TABLE_COUNT];

/* TABLE_COUNT if there is none. */
table_id event_table_called(const char *name);

#endif
