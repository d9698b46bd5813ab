#include "analyzer/operators/source_plan.h"

#include "store/store.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const SPACES = " \t\r\n";
static const char *const WORD = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static bool starts_with_word(const char *text, const char *word) {
    text += strspn(text, SPACES);
    return strspn(text, WORD) == strlen(word) && strncasecmp(text, word, strlen(word)) == 0;
}

/* The length of a column's expression, without any "AS name". */
static size_t expression_length(const char *column) {
    size_t end = strlen(column);
    while (end > 0 && strchr(WORD, column[end - 1]) != NULL) {
        end--;
    }
    bool named = end > 4 && strchr(SPACES, column[end - 4]) != NULL &&
                 strncasecmp(column + end - 3, "AS ", 3) == 0;
    return named ? end - 4 : strlen(column);
}

static column_role role_of(const char *declared, const char *column) {
    char type[8] = "";
    size_t length = expression_length(column);
    if (declared == NULL && starts_with_word(column, "CAST") && length > 5) {
        memcpy(type, column + length - 5, 4);
        declared = type;
    }
    if (declared != NULL && strcasecmp(declared, "REAL") == 0) {
        return COLUMN_REAL;
    }
    return declared != NULL && strcasecmp(declared, "TEXT") == 0 ? COLUMN_NAME : COLUMN_INTEGER;
}

static bool describe(sqlite3 *database, const source *input, source_plan *plan, failure *error) {
    sqlite3_str *text = sqlite3_str_new(database);
    for (int i = 0; i < input->count; i++) {
        sqlite3_str_appendf(text, "%s %s", i ? "," : "SELECT", input->columns[i]);
    }
    sqlite3_str_appendf(text, " FROM %s", plan->from);
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *statement = NULL;
    bool valid = (sql != NULL || fail_memory(error)) &&
                 (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK ||
                  fail(error, "%s", sqlite3_errmsg(database))) &&
                 (sqlite3_column_count(statement) == input->count ||
                  fail(error, "each column must be one expression"));
    plan->columns.count = input->count;
    for (int i = 0; valid && i < input->count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        (void)snprintf(plan->columns.columns[i].name, NAME_SIZE, "%s", name ? name : "");
        plan->columns.columns[i].role =
            role_of(sqlite3_column_decltype(statement, i), input->columns[i]);
    }
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return valid;
}

static int stored_position(const source_plan *plan, const char *name, size_t length) {
    bool is_table = plan->table != TABLE_COUNT;
    int count = plan->entry ? plan->entry->columns.count : 0;
    for (int i = 0; i < (is_table ? schema_tables[plan->table].column_count : count); i++) {
        const char *stored = is_table ? schema_tables[plan->table].columns[i].name
                                      : plan->entry->columns.columns[i].name;
        if (strlen(stored) == length && memcmp(stored, name, length) == 0) {
            return i;
        }
    }
    return -1;
}

static bool read_constant(const char *text, size_t length, cell *constant) {
    enum {
        SAFE_DIGITS = 18
    };
    bool is_null = length == strlen("NULL") && starts_with_word(text, "NULL");
    constant->integer = is_null ? CELL_NULL : strtoll(text, NULL, 10);
    return is_null || (length > 0 && length <= SAFE_DIGITS && strspn(text, "0123456789") == length);
}

/* Takes `lookup_1(stored)` apart, since a lookup costs far less outside SQL. Narrows the text to
 * what is left for SQL to evaluate, and returns whether that is plain. */
static bool plan_column(const workspace *space, source_plan *plan, int i, const char **text,
                        size_t *length) {
    const char *column = *text;
    size_t word = strspn(column, WORD);
    const workspace_entry *lookup = workspace_find(space, column, word);
    plan->is_constant[i] = read_constant(column, *length, &plan->constants[i]);
    plan->stored[i] = plan->is_constant[i] ? 0 : stored_position(plan, column, *length);
    if (lookup && lookup->is_lookup && !lookup->dropped && column[word] == '(' &&
        column[*length - 1] == ')') {
        plan->stored[i] = stored_position(plan, column + word + 1, *length - word - 2);
        if (plan->stored[i] >= 0) {
            plan->lookups[i] = &lookup->values;
            *text += word + 1;
            *length -= word + 2;
        }
    }
    return plan->stored[i] >= 0;
}

/* A condition that is a lookup is read as one more column. */
static void plan_condition(const workspace *space, source_plan *plan, const char *where) {
    if (where != NULL && plan->is_plain) {
        size_t length = strlen(where);
        plan->is_plain = plan->width < MAX_COLUMNS &&
                         plan_column(space, plan, plan->width, &where, &length) &&
                         plan->lookups[plan->width] != NULL;
        plan->width += plan->is_plain;
    }
}

static void plan_from(trace *opened, const source *input, source_plan *plan) {
    const char *condition = NULL;
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (schema_tables[table].holds_events && !strcmp(schema_tables[table].name, input->from)) {
            plan->table = (table_id)table;
            condition = trace_event_condition(opened, input->history);
        }
    }
    plan->entry = workspace_find(trace_workspace(opened), input->from, strlen(input->from));
    if (plan->table != TABLE_COUNT) {
        plan->from = sqlite3_mprintf("main.%s", input->from);
    } else if (starts_with_word(input->from, "SELECT") || starts_with_word(input->from, "WITH")) {
        plan->from = sqlite3_mprintf("(%s)", input->from);
    } else {
        plan->from = sqlite3_mprintf("%s", input->from);
    }
    plan->where = sqlite3_mprintf("(%s) AND (%s)", condition ? condition : "1",
                                  input->where ? input->where : "1");
    plan->is_plain = condition == NULL && (plan->table != TABLE_COUNT || plan->entry != NULL);
}

bool source_plan_make(trace *opened, const source *input, source_plan *plan, failure *error) {
    *plan = (source_plan){.table = TABLE_COUNT};
    if (input->count < 1 || input->count > MAX_COLUMNS) {
        return fail(error, "a source needs from 1 to %d columns", MAX_COLUMNS);
    }
    plan_from(opened, input, plan);
    if (plan->entry != NULL && plan->entry->dropped) {
        return fail(error, "%s: it was dropped", plan->entry->name);
    }
    sqlite3_str *expressions = sqlite3_str_new(NULL);
    for (int i = 0; i < input->count; i++) {
        const char *text = input->columns[i];
        size_t length = expression_length(text);
        plan->is_plain &= plan_column(trace_workspace(opened), plan, i, &text, &length);
        sqlite3_str_appendf(expressions, "%s%.*s", i ? "," : "", (int)length, text);
    }
    plan->width = input->count;
    plan_condition(trace_workspace(opened), plan, input->where);
    plan->expressions = sqlite3_str_finish(expressions);
    return ((plan->from && plan->where) || fail_memory(error)) &&
           describe(trace_database(opened), input, plan, error) &&
           (plan->expressions != NULL || fail_memory(error));
}

void source_plan_free(source_plan *plan) {
    sqlite3_free(plan->expressions);
    sqlite3_free(plan->from);
    sqlite3_free(plan->where);
}

bool source_describe(trace *opened, const source *input, heading *columns, failure *error) {
    source_plan plan;
    bool described = source_plan_make(opened, input, &plan, error);
    *columns = plan.columns;
    source_plan_free(&plan);
    return described;
}
