#include "store/tables.h"

#include <string.h>

const table_description schema_tables[TABLE_COUNT] = SCHEMA_TABLES;

table_id event_table_called(const char *name) {
    int table = 0;
    while (table < TABLE_COUNT &&
           !(schema_tables[table].holds_events && strcmp(schema_tables[table].name, name) == 0)) {
        table++;
    }
    return (table_id)table;
}
