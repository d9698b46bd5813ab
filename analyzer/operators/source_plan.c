#include "analyzer/operators/source_plan.h"

#include "store/tables.h"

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

static heading stored_columns(const source_plan *plan) {
    if (plan->entry != NULL) {
        return plan->entry->columns;
    }
    const table_description *table = &schema_tables[plan->table];
    heading columns = {.count = table->column_count};
    for (int i = 0; i < columns.count; i++) {
        (void)snprintf(columns.columns[i].name, NAME_SIZE, "%s", table->columns[i].name);
        columns.columns[i].role =
            table->columns[i].role == COLUMN_REAL ? COLUMN_REAL : COLUMN_INTEGER;
    }
    return columns;
}

/* Points the steps at just the columns that will be read from a table, of which there must be one.
 */
static void choose_stored(source_plan *plan) {
    for (formula_step *step = plan->steps.steps; step < plan->steps.steps + plan->steps.step_count;
         step++) {
        if (step->kind == STEP_COLUMN) {
            plan->stored[plan->stored_count] = (int)step->number;
            step->number = plan->stored_count++;
        }
    }
    plan->stored_count += plan->stored_count == 0;
}

static column_role role_of_step(const formula *steps, int step, const heading *stored) {
    const formula_step *last = &steps->steps[step];
    return last->kind == STEP_COLUMN ? stored->columns[last->number].role : COLUMN_INTEGER;
}

/* SQL may declare other types, in a table that hides a relation or in a trace that was changed. */
static bool plan_steps(const workspace *space, const source *input, source_plan *plan) {
    heading stored = stored_columns(plan);
    formula *steps = &plan->steps;
    for (; steps->output_count < input->count; steps->output_count++) {
        const char *column = input->columns[steps->output_count];
        int step = formula_parse(steps, column, expression_length(column), &stored, space);
        if (step < 0 ||
            role_of_step(steps, step, &stored) != plan->columns.columns[steps->output_count].role) {
            return false;
        }
        steps->outputs[steps->output_count] = step;
    }
    steps->condition = -1;
    if (input->where != NULL) {
        steps->condition = formula_parse(steps, input->where, strlen(input->where), &stored, space);
        if (steps->condition < 0 ||
            role_of_step(steps, steps->condition, &stored) != COLUMN_INTEGER) {
            return false;
        }
    }
    if (plan->entry == NULL) {
        choose_stored(plan);
    }
    return true;
}

static void plan_from(trace *opened, const source *input, source_plan *plan) {
    const char *condition = NULL;
    plan->table = event_table_called(input->from);
    plan->entry = workspace_find(trace_workspace(opened), input->from, strlen(input->from));
    if (plan->table != TABLE_COUNT) {
        condition = trace_event_condition(opened, input->history);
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
        sqlite3_str_appendf(expressions, "%s%.*s", i ? "," : "",
                            (int)expression_length(input->columns[i]), input->columns[i]);
    }
    plan->expressions = sqlite3_str_finish(expressions);
    bool done = ((plan->from && plan->where) || fail_memory(error)) &&
                describe(trace_database(opened), input, plan, error) &&
                (plan->expressions != NULL || fail_memory(error));
    plan->is_plain = done && plan->is_plain && plan_steps(trace_workspace(opened), input, plan);
    return done;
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
