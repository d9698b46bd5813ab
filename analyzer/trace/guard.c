#include "analyzer/trace/guard.h"

#include <stdbool.h>
#include <stddef.h>

static bool is_among(const char *name, const char *const *names) {
    while (*names != NULL && sqlite3_stricmp(name, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *view) {
    (void)context, (void)schema, (void)view;
    static const char *const inquiries[] = {
        "table_info",  "table_xinfo",     "table_list",    "index_list",       "index_info",
        "quick_check", "integrity_check", "function_list", "foreign_key_list", NULL};
    static const char *const facts[] = {"application_id", "user_version", "page_count",
                                        "page_size",      "journal_mode", NULL};
    /* fts3_tokenizer takes the address of code. */
    static const char *const unsafe[] = {"load_extension", "fts3_tokenizer", NULL};
    switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return SQLITE_DENY;
    case SQLITE_PRAGMA:
        return is_among(first, inquiries) || (second == NULL && is_among(first, facts))
                   ? SQLITE_OK
                   : SQLITE_DENY;
    case SQLITE_FUNCTION:
        return is_among(second, unsafe) ? SQLITE_DENY : SQLITE_OK;
    default:
        return SQLITE_OK;
    }
}

void guard_connection(sqlite3 *database) {
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_set_authorizer(database, authorize, NULL);
}
